"""The rules of Hanamikoji. Standard library only."""

"""Drawing documents for people, and writing to the terminal."""

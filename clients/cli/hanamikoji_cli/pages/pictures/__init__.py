"""The numbers behind each picture. The templates draw them."""

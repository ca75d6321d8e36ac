"""The tournaments that the director holds, and the changes that can be made to them."""

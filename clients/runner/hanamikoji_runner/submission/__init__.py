"""What somebody has handed in: unpacking it, finding its bot, and confining that."""

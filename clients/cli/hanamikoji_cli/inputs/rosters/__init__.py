"""Class lists: who is in one, and with which label and owner."""

"""Who may play, and who is connected."""

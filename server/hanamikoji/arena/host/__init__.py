"""What every node does: hold bots' streams, time their replies, and referee their games."""

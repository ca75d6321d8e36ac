"""Starting and stopping processes, and talking to them. Nothing here knows of games."""

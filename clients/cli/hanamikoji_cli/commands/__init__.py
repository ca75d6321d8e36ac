"""One module for each command or family of commands. Each parses, calls and prints."""

"""The house bots. Each module is a bot, written as an author would write one."""

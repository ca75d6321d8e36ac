"""The database, which is the truth: its tables, its queries and its migrations."""

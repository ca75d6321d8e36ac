"""Where the documents of the pages come from: an arena, or a file of records."""

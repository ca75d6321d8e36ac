"""One reader for each course site's download. `download` chooses among them."""

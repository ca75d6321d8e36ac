"""Web pages, drawn from documents: as files by `report`, and live by `web`."""

"""One append-only sequence of what happens on a site, in SQLite or in Redis."""

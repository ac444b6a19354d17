"""Each kind of source, presented to DuckDB as a table."""

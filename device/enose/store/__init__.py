"""The unit's SQLite database."""

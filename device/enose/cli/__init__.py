"""The enose command: parses, calls, prints."""

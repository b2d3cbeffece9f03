"""The installer. It runs before anything is installed, so on the standard library alone."""

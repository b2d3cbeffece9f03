"""The button and the display."""

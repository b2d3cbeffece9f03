"""Wiring, signals and systemd."""

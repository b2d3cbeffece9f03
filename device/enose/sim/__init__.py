"""Simulated and replayed rigs."""

"""Stands in for Blinka's `board` on a Raspberry Pi."""

globals().update({f"D{number}": ("pin", number) for number in range(28)})

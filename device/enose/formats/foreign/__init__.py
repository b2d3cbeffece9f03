"""Other instruments' files, for `enose import`."""

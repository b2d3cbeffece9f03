"""A file for each ADC: its keys, range, wiring and protocol. `drivers/adcs.py` opens its bus."""

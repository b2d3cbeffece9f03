"""Values, configuration, the cycle, response and features. No I/O."""

"""Reports to an MQTT broker."""

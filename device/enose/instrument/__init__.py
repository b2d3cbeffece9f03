"""What may happen when: the one owner of the rig."""

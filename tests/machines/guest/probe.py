"""Runs under the service's restrictions."""

import ctypes
import os


def opens(path):
    try:
        os.close(os.open(path, os.O_RDWR))
    except OSError:
        return False
    return True


ADJ_OFFSET = b"\1"
adjtimex = ctypes.CDLL(None).adjtimex
assert adjtimex(ctypes.create_string_buffer(512)) >= 0
assert adjtimex(ctypes.create_string_buffer(ADJ_OFFSET, 512)) == -1
assert opens("/dev/i2c-0")
# Outside the sandbox, the same user opens both.
assert not opens("/dev/fuse")
assert not opens("/var/lib/enose-open")

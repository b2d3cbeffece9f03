"""An MCP3008 or MCP3208 bit by bit, after Microchip's DS21295 and DS21298, section 5."""


class Mcp3x08:
    def __init__(self, bits, vref_v, volts):
        self.stuck_at = None
        """0 or 1: no chip drives the Pi's MISO."""
        self._bits, self._vref_v, self._volts = bits, vref_v, volts

    def exchange(self, sent, speed_hz, mode):
        """The bits on DOUT for the bits on DIN, in one spell of CS low. None is floating."""
        assert mode in (0, 3)
        assert 10_000 <= speed_hz <= 1_000_000, "outside the clock range at 2.7 V"
        if self.stuck_at is not None:
            return [self.stuck_at] * len(sent)
        start = sent.index(1) if 1 in sent else len(sent)
        if len(sent) < start + 5:
            return [None] * len(sent)
        single, d2, d1, d0 = sent[start + 1 : start + 5]
        channel = d2 << 2 | d1 << 1 | d0
        volts = self._volts(channel) - (0 if single else self._volts(channel ^ 1))
        code = min(2**self._bits - 1, max(0, int(2**self._bits * volts / self._vref_v)))
        msb_first = [int(bit) for bit in f"{code:0{self._bits}b}"]
        # Start bit, four command bits, one more clock to sample; null bit; data; data mirrored.
        out = [None] * (start + 6) + [0] + msb_first + msb_first[-2::-1] + [0] * len(sent)
        return out[: len(sent)]

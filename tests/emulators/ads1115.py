"""An ADS1115's registers and conversion delay, after TI's datasheet SBAS444."""

RANGES_V = (6.144, 4.096, 2.048, 1.024, 0.512, 0.256, 0.256, 0.256)
RATES_HZ = (8, 16, 32, 64, 128, 250, 475, 860)
PAIRS = ((0, 1), (0, 3), (1, 3), (2, 3))
WAKE_S = 25e-6


class Ads1115:
    def __init__(self, timing, supply_v, volts):
        self.slowness = 1.1
        """How much longer than nominal a conversion takes."""
        self._timing, self._supply_v, self._volts = timing, supply_v, volts
        self.power_up()

    def power_up(self):
        self._registers = [0, 0x0583, 0x8000, 0x7FFF]
        self._pointer = 0
        self._converting = None

    def write(self, data):
        self._catch_up()
        self._pointer = data[0] & 3
        if len(data) == 3 and self._pointer:
            word = data[1] << 8 | data[2]
            self._registers[self._pointer] = word & 0x7FFF if self._pointer == 1 else word
            # A start has no effect while a conversion is under way.
            wanted = word & 0x8000 or not word & 0x0100
            if self._pointer == 1 and wanted and not self._converting:
                self._start(self._timing.monotonic() + WAKE_S)

    def read(self, length):
        self._catch_up()
        word = self._registers[self._pointer]
        if self._pointer == 1 and not self._converting:
            word |= 0x8000
        return list(word.to_bytes(2, "big"))[:length]

    def _start(self, start_s):
        config = self._registers[1]
        mux = config >> 12 & 7
        plus, minus = (mux - 4, None) if mux >= 4 else PAIRS[mux]
        volts = self._clamped(plus) - (0 if minus is None else self._clamped(minus))
        code = min(32767, max(-32768, round(volts / RANGES_V[config >> 9 & 7] * 32768)))
        self._converting = (start_s + self.slowness / RATES_HZ[config >> 5 & 7], code & 0xFFFF)

    def _clamped(self, number):
        return min(self._supply_v + 0.3, max(-0.3, self._volts(number)))

    def _catch_up(self):
        if self._converting and self._timing.monotonic() >= self._converting[0]:
            self._registers[0], self._converting = self._converting[1], None
            if not self._registers[1] & 0x0100:  # continuous mode
                self._start(self._timing.monotonic())

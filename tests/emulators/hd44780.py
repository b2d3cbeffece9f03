"""An HD44780 on the port of a PCF8574: bit 0 RS, 1 RW, 2 E, 3 backlight, 4 to 7 data."""


class Hd44780:
    def __init__(self):
        self.power_up()

    def power_up(self):
        self._ram = bytearray(b" " * 128)
        self._port = 0xFF
        self._address = 0
        self._eight_bit = True
        self._two_lines = self._on = False
        self._high_nibble = None

    def write(self, data):
        for port in data:
            if self._port & 4 and not port & 4 and not self._port & 2:  # a write, as E falls
                self._latch(self._port >> 4, self._port & 1)
            self._port = port

    def _latch(self, nibble, is_data):
        if self._eight_bit:
            byte = nibble << 4 | 0x0F  # the four unwired data lines are pulled up
        elif self._high_nibble is None:
            self._high_nibble = nibble
            return
        else:
            byte, self._high_nibble = self._high_nibble << 4 | nibble, None
        if is_data:
            self._ram[self._address] = byte
            self._address = (self._address + 1) % 128
        else:
            self._obey(byte)

    def _obey(self, code):
        match code.bit_length():
            case 8:
                self._address = code & 0x7F
            case 6:
                self._eight_bit, self._two_lines = bool(code & 0x10), bool(code & 8)
            case 4:
                self._on = bool(code & 4)
            case 2:
                self._address = 0
            case 1:
                self._ram[:], self._address = b" " * 128, 0

    def lines(self):
        if not (self._on and self._two_lines and self._port & 8):
            return ("", "")
        return tuple(self._ram[start : start + 16].decode("latin-1") for start in (0, 0x40))

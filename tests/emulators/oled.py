"""SSD1306 and SH1106 controllers: commands and display RAM, decoded back to a picture."""

from PIL import Image


class _Controller:
    COLUMNS = 128
    ARGUMENTS = dict.fromkeys((0x81, 0xA8, 0xD3, 0xD5, 0xD9, 0xDA, 0xDB), 1)

    def __init__(self):
        self.power_up()

    def power_up(self):
        self._ram = [bytearray([0x55] * self.COLUMNS) for _ in range(8)]
        self._page = self._column = 0
        self._pending = []
        self._on = self._remapped = self._upward = self._inverse = False
        self._powered = False

    def write(self, data):
        control, *payload = data
        assert control in (0x00, 0x40)
        for byte in payload:
            if control == 0x40:
                self._store(byte)
                continue
            self._pending.append(byte)
            if len(self._pending) > self.ARGUMENTS.get(self._pending[0], 0):
                command, self._pending = self._pending, []
                self._obey(*command)

    def _obey(self, code, *arguments):
        if code in (0xAE, 0xAF):
            self._on = code == 0xAF
        elif code in (0xA0, 0xA1):
            self._remapped = code == 0xA1
        elif code in (0xA6, 0xA7):
            self._inverse = code == 0xA7
        elif code & 0xF0 == 0xC0:
            self._upward = bool(code & 8)
        elif 0xB0 <= code <= 0xB7:
            self._page = code & 7
        elif code < 0x10:
            self._column = self._column & 0xF0 | code
        elif code < 0x20:
            self._column = self._column & 0x0F | (code & 15) << 4

    def picture(self):
        """As seen on the usual module, whose glass is mounted half a turn round."""
        image = Image.new("1", (128, 64))
        if not (self._on and self._powered):
            return image
        margin = (self.COLUMNS - 128) // 2
        for y in range(64):
            row = y if self._upward else 63 - y
            for x in range(128):
                column = margin + (x if self._remapped else 127 - x)
                lit = bool(self._ram[row // 8][column] >> row % 8 & 1) != self._inverse
                image.putpixel((x, y), 255 * lit)
        return image


class Ssd1306(_Controller):
    ARGUMENTS = _Controller.ARGUMENTS | {0x20: 1, 0x21: 2, 0x22: 2, 0x8D: 1}

    def power_up(self):
        super().power_up()
        self._horizontal = False
        self._columns, self._pages = (0, 127), (0, 7)

    def _obey(self, code, *arguments):
        if code == 0x20:
            self._horizontal = arguments[0] & 3 == 0
        elif code == 0x21:
            self._columns, self._column = arguments, arguments[0]
        elif code == 0x22:
            self._pages, self._page = arguments, arguments[0]
        elif code == 0x8D:
            self._powered = bool(arguments[0] & 4)  # the charge pump
        else:
            super()._obey(code)

    def _store(self, byte):
        self._ram[self._page][self._column % 128] = byte
        self._column += 1
        if self._column > self._columns[1]:
            self._column = self._columns[0]
            if self._horizontal:
                self._page = self._page + 1 if self._page < self._pages[1] else self._pages[0]


class Sh1106(_Controller):
    """132 columns, of which the glass shows the middle 128; page addressing only."""

    COLUMNS = 132
    ARGUMENTS = _Controller.ARGUMENTS | {0xAD: 1}

    def power_up(self):
        super().power_up()
        self._powered = True  # its converter is on after reset

    def _store(self, byte):
        if self._column < self.COLUMNS:
            self._ram[self._page][self._column] = byte
            self._column += 1

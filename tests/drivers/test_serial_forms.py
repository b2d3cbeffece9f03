"""Every form of line that `enose import` reads from a file, printed on a pseudo-terminal."""

from contextlib import closing

import numpy as np
import pytest

from enose.drivers.serial_port import Port
from enose.drivers.serial_scans import Scans
from enose.formats.foreign.files import read_foreign
from enose.formats.foreign.fitting import Fitter
from enose.formats.foreign.loglayout import LogLayout, Period
from tests.drivers.test_serial import set_up
from tests.emulators.arduino import Arduino, BoardClock
from tests.formats.forms import TIMED, UNTIMED
from tests.formats.samples import saved

NO_LINES = {
    *("a JSON list", "Edge Impulse", "UTF-16", "pasted into one column", "pairs in a workbook"),
    *("LabVIEW", "LabVIEW in segments, with no times", "a line break in a name"),
    *("the newest first", "a history by sensor"),
}
"""Documents, which no board could print as it measures."""


@pytest.mark.parametrize("form", [form for form in UNTIMED | TIMED if form not in NO_LINES])
def test_a_form_of_line_gives_the_same_readings_from_a_port_as_from_a_file(tmp_path, form):
    def sketch():
        return next(since_reset.setdefault(board.resets, iter(data.splitlines(True))), b"")

    path = saved(tmp_path, "log.txt", (UNTIMED | TIMED)[form])
    given = LogLayout(gas=Period(8, np.inf), rate_hz=None if form in TIMED else 1)
    [log] = read_foreign(path, path.name, given, Fitter())
    from_file, data, since_reset = log.runs[0].run, path.read_bytes(), {}

    board = Arduino(tmp_path / "tty", sketch, scan_s=0.15, greeting=b"\r\n", boot_s=0)
    board.clock = BoardClock()
    board.clock.board = board
    table = set_up(board).serial
    with closing(Port(table.port, table.baud, 1)) as port:
        board.send(b"\r\n" + data)
        lines = port.read(0)[1]
    board.unplug()
    scans = Scans(table)
    from_port = [scan for line in lines if (scan := scans.feed(line))]

    assert tuple(channel.name for channel in table.sensors) == from_file.channels
    # The first may be a leap from stale lines, and a round of steps waits for the next to begin.
    late = bool(table.layout.steps)
    np.testing.assert_allclose(from_port[late - 23 :], from_file.values[1 : 24 - late])

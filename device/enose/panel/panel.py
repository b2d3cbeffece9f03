"""The threads behind button, display and buzzer. Their failures never reach a run."""

import socket
import subprocess
import threading
import time
from contextlib import suppress
from typing import Self

from enose.core.errors import RigError
from enose.core.unit.config import Config
from enose.core.unit.devices import Button, Buzzer, Display, PixelDisplay
from enose.core.unit.status import Problem, Result, Unit
from enose.panel.button import Gestures
from enose.panel.drawing import picture, text_lines
from enose.panel.menu import SHUTTING_DOWN, Menu
from enose.panel.screens import Screen

PAGE_S = 2
BEEP_S = 0.08
PROMPT_BEEP_S = 0.4
"""One long beep: short ones would run into those of the result that follows."""


class Panel:
    def __init__(
        self,
        unit: Unit,
        config: Config,
        port: int,
        display: Display | None,
        button: Button | None,
        buzzer: Buzzer | None,
    ) -> None:
        self._unit, self._display, self._buzzer = unit, display, buzzer
        self._menu = Menu(unit, lambda: address_screen(config.web.lan, port))
        self._closing = threading.Event()
        self._shown: object = None
        self._threads = [threading.Thread(target=self._show_status, name="display", daemon=True)]
        if button:
            watch = threading.Thread(target=self._watch, args=[button], name="button", daemon=True)
            self._threads.append(watch)

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._unit.redraw()
        for thread in self._threads:
            thread.join(2)
        # A verdict left on the display would pass for that of the next sample.
        off = Screen("Not running", ("The enose service has stopped.",))
        self._show(SHUTTING_DOWN if self._menu.shutting_down else off, 0)

    def _show_status(self) -> None:
        status = self._unit.status()
        topic, since_s, announced, prompt = None, 0.0, status.last, None
        while not self._closing.is_set():
            now_s = time.monotonic()
            screen = self._menu.screen(status, now_s)
            if topic != (topic := (screen.main, screen.tag, status.notice)):
                since_s = now_s
            self._show(screen, int((now_s - since_s) / PAGE_S))
            if prompt != (prompt := status.prompt) and prompt:
                self._beep(1, PROMPT_BEEP_S)
            if status.last and (not announced or status.last.ticket != announced.ticket):
                self._beep(_beeps(announced := status.last), BEEP_S)
            status = self._unit.wait(status.revision, 1)

    def _show(self, screen: Screen, page: int) -> None:
        display, problem = self._display, None
        if display is None or (screen, page) == self._shown:
            return
        try:
            if isinstance(display, PixelDisplay):
                display.show_image(picture(screen, page))
            else:
                display.show_lines(text_lines(screen, page))
            self._shown = screen, page
        except RigError as error:
            problem = Problem("Display failed", error.cause, error.remedy, "warning")
            self._closing.wait(1)
        self._unit.report("display", problem)

    def _beep(self, times: int, length_s: float) -> None:
        if self._buzzer:
            with suppress(RigError):
                for on in (True, False) * times:
                    self._buzzer.sound(on)
                    time.sleep(length_s)

    def _watch(self, button: Button) -> None:
        gestures = Gestures()
        while not self._closing.is_set():
            time.sleep(gestures.next_poll_s)
            try:
                gesture = gestures.poll(button.is_down(), time.monotonic())
            except RigError as error:
                self._unit.report("button", Problem("Button failed", error.cause, error.remedy))
                self._closing.wait(1)
                continue
            self._unit.report("button", gestures.problem(time.monotonic()))
            if gesture and self._unit.note_press():
                self._menu.handle(gesture, time.monotonic())
                self._unit.redraw()


def _beeps(result: Result) -> int:
    """One for a result, three for anything else."""
    return 1 if result.saved and result.words.tone in ("good", "neutral") else 3


def address_screen(lan: bool, port: int) -> Screen:
    addresses: list[str] = []
    with suppress(OSError, subprocess.SubprocessError):
        listed = subprocess.run(["hostname", "-I"], capture_output=True, text=True, timeout=2)
        addresses = [address for address in listed.stdout.split() if "." in address]
    page = f"Page: port {port}" if lan else "Page: by SSH tunnel"
    return Screen(
        addresses[0] if addresses else "No network", (f"{socket.gethostname()}.local", page)
    )

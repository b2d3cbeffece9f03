"""Files under /dev, /proc and /sys that exist only for pathlib and `os.access`."""

import os
from fnmatch import fnmatch
from pathlib import Path

ROOTS = (
    "/dev/gpiochip",
    "/dev/i2c-",
    "/dev/spidev",
    "/proc/device-tree",
    "/sys/bus/iio",
    "/sys/class/hwmon",
    "/sys/module/pinctrl",
)


class Files(dict):
    """Path to text, or to a function that gives it."""

    def __init__(self):
        self.denied = set()

    def check_open(self, path):
        if path not in self:
            raise FileNotFoundError(2, "No such file or directory", path)
        if path in self.denied:
            raise PermissionError(13, "Permission denied", path)

    def plug(self, patch):
        glob, read_text, exists, access = Path.glob, Path.read_text, Path.exists, os.access

        def fake_glob(folder, pattern, **options):
            if not f"{folder}/{pattern}".startswith(ROOTS):
                return glob(folder, pattern, **options)
            inside = [Path(path) for path in list(self) if path.startswith(f"{folder}/")]
            names = {path.relative_to(folder).parts[0] for path in inside}
            return iter([folder / name for name in names if fnmatch(name, pattern)])

        def fake_read_text(path, *rest, **options):
            if not str(path).startswith(ROOTS):
                return read_text(path, *rest, **options)
            self.check_open(str(path))
            text = self[str(path)]
            return text() if callable(text) else text

        def fake_exists(path, **options):
            return str(path) in self if str(path).startswith(ROOTS) else exists(path, **options)

        def fake_access(path, mode, **options):
            if not str(path).startswith(ROOTS):
                return access(path, mode, **options)
            return str(path) in self and str(path) not in self.denied

        patch.setattr(Path, "glob", fake_glob)
        patch.setattr(Path, "read_text", fake_read_text)
        patch.setattr(Path, "exists", fake_exists)
        patch.setattr(os, "access", fake_access)

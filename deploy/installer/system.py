"""Files, links and commands of the system that is being changed."""

import os
import shlex
import subprocess
from pathlib import Path

Content = bytes | Path | None
"""A file's bytes, a link's target, or nothing there."""


class InstallError(Exception):
    """A cause and a remedy, a line each."""


def read(path: Path) -> Content:
    if path.is_symlink():
        return path.readlink()
    return path.read_bytes() if path.exists() else None


def write(path: Path, content: Content) -> None:
    """Replace `path` in one step: after a power cut it is either the old or the new."""
    if content is None:
        path.unlink(missing_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.unlink(missing_ok=True)
    if isinstance(content, Path):
        partial.symlink_to(content)
    else:
        with partial.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    partial.replace(path)


def attempt(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        cwd="/",
    )


def run(*command: str | Path) -> str:
    result = attempt(*command)
    if result.returncode:
        ending = "\n".join(result.stdout.splitlines()[-20:])
        raise InstallError(f"`{shlex.join(map(str, command))}` failed:\n{ending}")
    return result.stdout

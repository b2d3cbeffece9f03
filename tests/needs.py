"""What some tests need from outside: a reason to skip locally, and a failure in CI."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("ENOSE_DATA", ROOT.parent / "shared" / "data"))
"""The public recordings, which are not part of the project."""


def lacking(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def recordings(name):
    if not (DATA / name).exists():
        lacking(f"the public recordings '{name}' are not in {DATA}; set ENOSE_DATA")
    return DATA / name


def program(name):
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
    return shutil.which(name, path=path) or lacking(f"{name} is not installed")

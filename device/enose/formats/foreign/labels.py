"""Labels taken from the names of files and folders."""

import math
import os
import re
from pathlib import Path

from enose.core.errors import EnoseError
from enose.formats.numbers import fault_of, parse_numbers

SHORTHANDS = {"name": "{}", "folder": "{}/*"}


def label_from(path: Path, pattern: str, option: str) -> str:
    """The part of a path, less its suffix, that stands where the pattern has `{}`.

    The pattern is matched against the end of the path. `*` is any text within one name.
    """
    pattern = SHORTHANDS.get(pattern, pattern)
    wild = {"{}": "([^/]+?)", "*": "[^/]*?"}
    expression = "".join(
        wild.get(part, re.escape(part)) for part in re.split(r"(\{\}|\*)", pattern)
    )
    whole = Path(os.path.abspath(path))
    tail = "/".join([*whole.parts[:-1], whole.stem][-1 - pattern.count("/") :])
    found = re.fullmatch(expression, tail, re.IGNORECASE)
    if not found or not found[1].strip():
        raise EnoseError(
            f"{tail!r} does not fit {option} {pattern!r}.",
            "Write the name without its suffix, with {} for the label and * for any text.",
        )
    return found[1].strip()


def score_from(path: Path, pattern: str) -> float:
    text = label_from(path, pattern, "--score")
    score = float(parse_numbers([text], "")[0][0])
    if math.isnan(score):
        raise EnoseError(
            f"{path.name}: the score {text!r} {fault_of(text)}.",
            "Make --score take only the number, or rename the file.",
        )
    return score

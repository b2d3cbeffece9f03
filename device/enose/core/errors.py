"""Failures that users can act on."""


class EnoseError(Exception):
    """Shown to the user as a cause and a remedy, never as a traceback."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"


class RigError(EnoseError):
    """A pin, bus or chip failed."""

"""Progress messages."""

import sys
from time import monotonic

_START = monotonic()


def announce(message: str) -> None:
    """Print a line, stamped with the time since the run began."""
    minutes, seconds = divmod(int(monotonic() - _START), 60)
    print(f"[{minutes:2}:{seconds:02}] {message}", file=sys.stderr)

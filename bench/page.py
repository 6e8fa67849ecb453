"""Figures that a benchmark writes into the manual."""

import os
import platform
import re
from collections.abc import Callable
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"


def fill(page: Path, text_of: Callable[[str], str]) -> None:
    """Rewrite what stands between each <!-- figures: NAME --> of a page and its <!-- end -->."""

    def block(match: re.Match[str]) -> str:
        return f"<!-- figures: {match[1]} -->\n\n{text_of(match[1])}\n<!-- end -->"

    marked = re.compile(r"<!-- figures: (\w+) -->.*?<!-- end -->", re.DOTALL)
    page.write_text(marked.sub(block, page.read_text()))


def cpu() -> str:
    """Return this machine's processor and its number of cores."""
    fields = re.findall(r"(?:model name|cpu family)\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{', family '.join(reversed(fields[:2])) or platform.machine()}, {os.cpu_count()} cores"


def conditions(server_version: str) -> str:
    """Return a line on where a benchmark has just run, and how busy the machine was."""
    version, load = server_version.split()[0], os.getloadavg()[0]
    return f"Measured on PostgreSQL {version}; {cpu()}; load average {load:.1f}.\n"

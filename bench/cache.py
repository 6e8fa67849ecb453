"""Generated data, kept outside the repository."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "structmatch"


def cached_array(name: str, make: Callable[[], Array]) -> Array:
    """Map the array stored under `name`, calling `make` for it the first time."""
    path = CACHE / f"{name}.npy"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        # Renamed when complete, so that an interrupted run leaves nothing half written.
        partial = path.with_suffix(f".{os.getpid()}.npy")
        np.save(partial, make())
        partial.replace(path)
    return np.asarray(np.load(path, mmap_mode="r"))

"""Values as PostgreSQL reads them, encoded before any clock starts."""

import struct
from collections.abc import Iterator

import numpy as np

from bench.cache import Array
from bench.datasets import buckets

COPY_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
COPY_TRAILER = b"\xff\xff"
COPY_CHUNK_BYTES = 1 << 20


def binary(value: Array, vector_oid: int) -> bytes:
    """Encode a vector, or a matrix as a vector[]."""
    if value.ndim == 1:
        return struct.pack(">hh", len(value), 0) + value.astype(">f4").tobytes()
    elements = [binary(row, vector_oid) for row in value]
    header = struct.pack(">iiIii", 1, 0, vector_oid, len(elements), 1)
    return header + b"".join(struct.pack(">i", len(e)) + e for e in elements)


def text(value: Array) -> str:
    """Spell a vector, or a matrix as a vector[], with the fewest digits that keep its value."""
    if value.ndim == 1:
        return f"[{','.join(value.astype('f4').astype(str))}]"
    return "{" + ",".join(f'"{text(row)}"' for row in value) + "}"


def copy_data(vectors: Array, labels: Array, first_id: int = 0) -> Iterator[bytes]:
    """Yield binary COPY data for the columns id, label, bucket and embedding."""
    dimensions = vectors.shape[1]
    layout = np.dtype(
        [
            ("columns", ">i2"),
            ("integers", ">i4", (3, 2)),
            ("length", ">i4"),
            ("header", ">i2", 2),
            ("values", ">f4", dimensions),
        ]
    )
    step = COPY_CHUNK_BYTES // layout.itemsize
    yield COPY_HEADER
    for start in range(0, len(vectors), step):
        part = vectors[start : start + step]
        ids = first_id + start + np.arange(len(part))
        rows = np.empty(len(part), layout)
        rows["columns"] = 4
        rows["integers"][:, :, 0] = 4
        rows["integers"][:, :, 1] = np.c_[ids, labels[start : start + step], buckets(ids)]
        rows["length"] = 4 + 4 * dimensions
        rows["header"] = (dimensions, 0)
        rows["values"] = part
        yield rows.tobytes()
    yield COPY_TRAILER

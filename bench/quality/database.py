"""What both evaluations need of the server."""

from collections.abc import Iterable, Sequence
from typing import Any

import psycopg

from bench.cache import Array

Connection = psycopg.Connection[Any]


def literal(vector: Array) -> str:
    """Return a vector's text form."""
    return str(vector.tolist())


def load(db: Connection, table: str, columns: str, rows: Iterable[Sequence[Any]]) -> None:
    """Replace a temporary table."""
    db.execute(f"DROP TABLE IF EXISTS pg_temp.{table}; CREATE TEMP TABLE {table} ({columns})")
    with db.cursor().copy(f"COPY {table} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
    db.execute(f"ANALYZE {table}")


def direction(db: Connection, positive: Array, negative: Array) -> str:
    """Return vector_direction of two sets of exemplars."""
    sides = [[literal(vector) for vector in side] for side in (positive, negative)]
    [(result,)] = db.execute("SELECT vector_direction(%s::vector[], %s::vector[])", sides)
    return str(result)

"""Tables with an index, and ways to see what a query did with it."""

import contextlib
import os

import numpy as np
import psycopg
from cluster import value
from psycopg.adapt import Dumper
from psycopg.pq import Format

from bench.wire import binary

# Multiplies the number of random cases.
EFFORT = int(os.environ.get("STRUCTMATCH_EFFORT", "1"))

SCORE = "structured_match(%(q)s, e, %(controls)s, %(t)s)"


def send_arrays(db):
    """Make a numpy vector a vector parameter, and a matrix a vector[]."""
    element = value(db, "SELECT 'vector'::regtype::oid")

    class ArrayDumper(Dumper):
        format = Format.BINARY

        def dump(self, array):
            return binary(array, element)

    db.adapters.register_dumper(np.ndarray, ArrayDumper)
    return db


def create(db, dim=None, table="doc", kind="", options=""):
    """Make the table (id, org, e), which nothing vacuums or analyses unasked."""
    send_arrays(db).execute(
        f"CREATE {kind} TABLE {table} (id int, org int, e vector{f'({dim})' if dim else ''})"
        f" {options or 'WITH (autovacuum_enabled = off)'}"
    )


def fill(db, vectors, table="doc", first=0):
    """Add a row for each vector or None.  Its org is its id modulo 1,000."""
    with db.cursor().copy(f"COPY {table} (id, org, e) FROM STDIN (FORMAT binary)") as copy:
        copy.set_types(["int4", "int4", "bytea"])
        for i, vector in enumerate(vectors, first):
            copy.write_row((i, i % 1000, None if vector is None else binary(vector, 0)))


def index(db, table="doc"):
    db.execute(f"CREATE INDEX {table}_idx ON {table} USING structmatch (e); ANALYZE {table}")


def indexed(db, vectors, table="doc"):
    create(db, table=table)
    fill(db, vectors, table)
    index(db, table)


def normalized(vectors):
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype("f4")


class Topics:
    """Unit vectors around overlapping topics of uneven size, with a decaying spectrum."""

    def __init__(self, seed, dim, count=200):
        self.random = np.random.default_rng(seed)
        self.spectrum = (1 + np.arange(dim) / 8) ** -0.5
        self.centres = self.random.standard_normal((count, dim))
        self.shares = self.random.dirichlet(np.ones(count))

    def rows(self, count):
        topics = self.random.choice(self.centres, count, p=self.shares)
        return normalized(
            (topics + 0.8 * self.random.standard_normal(topics.shape)) * self.spectrum
        )

    def held_out(self):
        """The same topics, with rows that no table was filled from."""
        self.random = self.random.spawn(1)[0]
        return self

    def arguments(self, controls=2):
        """Values for SCORE."""
        rows = self.rows(2 + controls)
        return {"q": rows[0], "t": rows[1], "controls": rows[2:]}


@contextlib.contextmanager
def settings(db, **values):
    """Change settings for a block, with recall standing for structmatch.recall."""
    names = {"structmatch.recall" if name == "recall" else name: values[name] for name in values}
    before = {name: value(db, "SELECT current_setting(%s, true)", [name]) for name in names}

    def apply(chosen):
        for name, setting in chosen.items():
            db.execute("SELECT set_config(%s, %s, false)", [name, setting])

    apply({name: str(setting) for name, setting in names.items()})
    try:
        yield
    finally:
        apply(before)


def explain(db, query, parameters=None, options="ANALYZE, TIMING OFF"):
    statement = f"EXPLAIN ({options}, FORMAT JSON) {query}"
    return db.execute(statement, parameters, prepare=False).fetchone()[0][0]["Plan"]


def nodes(plan):
    yield plan
    for child in plan.get("Plans", []):
        yield from nodes(child)


def scans_in(plan):
    return [node for node in nodes(plan) if node.get("Custom Plan Provider") == "StructmatchScan"]


def scans(db, query, parameters=None):
    """Run a query, and give what EXPLAIN says of each of its index scans."""
    return scans_in(explain(db, query, parameters))


def rows(db, query, parameters=None):
    """A query's rows as text, in which NaN equals NaN.  It is planned afresh."""
    result = db.execute(query, parameters, prepare=False)
    return [tuple(map(repr, row)) for row in result]


def rows_without_index(db, query, parameters=None):
    with settings(db, enable_indexscan="off", enable_seqscan="on", enable_sort="on"):
        return rows(db, query, parameters)


def check(db, query, parameters=None, count=None):
    """Assert that a query uses the index and gives the rows that it would without.

    Returns its first scan.
    """
    found = rows(db, query, parameters)
    assert found == rows_without_index(db, query, parameters)
    assert len(found) == count if count is not None else found
    plan = explain(db, query, parameters)
    assert scans_in(plan), plan
    return scans_in(plan)[0]


def cpu_seconds(db):
    """The backend's own time so far, which other work on the machine does not lengthen."""
    fields = value(db, "SELECT pg_read_file('/proc/self/stat')").rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def cancelled_after(db, milliseconds, statement, parameters=None):
    """Whether a statement timed out.  Asserts that it did not work much longer."""
    before = cpu_seconds(db)
    try:
        db.execute(f"SET statement_timeout = {milliseconds}")
        db.execute(statement, parameters)
    except psycopg.errors.QueryCanceled:
        cancelled = True
    else:
        cancelled = False
    db.execute("RESET statement_timeout")
    assert cpu_seconds(db) - before < milliseconds / 1000 + 0.25
    return cancelled


def memory_growth(db, query, parameters=None):
    """Kilobytes by which a query raises a new backend's peak address space, DSM included."""

    def status(field):
        pattern = rf"{field}:\s*(\d+)"
        return int(value(db, "SELECT substring(pg_read_file('/proc/self/status'), %s)", [pattern]))

    db.execute("SET jit = off; SELECT structured_match('[1]', '[1]')")
    before = status("VmSize")
    db.execute(query, parameters)
    return status("VmPeak") - before

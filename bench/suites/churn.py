"""The size of an index after every row has been replaced five times."""

from collections.abc import Iterator

from bench.database import STRUCTMATCH
from bench.results import Figure, Target, at_most, single
from bench.suites import Context

SETS = ("minilm", "e5")

REPLACEMENTS = 5

# The number of batches in a replacement, each followed by VACUUM. With five, VACUUM comes as often
# as autovacuum would by default; with one, the index must hold every row twice.
PATTERNS = {"size, a fifth replaced per VACUUM": 5, "size, all replaced per VACUUM": 1}


def targets(name: str) -> dict[str, Target]:
    """Return the bounds on this suite's figures."""
    return dict.fromkeys(PATTERNS, at_most(1.5))


def run(context: Context) -> Iterator[Figure]:
    """Yield the figures."""
    for work, batches in PATTERNS.items():
        # WAL would change nothing but how long this takes.
        database = context.databases.empty(STRUCTMATCH, persistence="UNLOGGED")
        database.load()
        database.build()
        fresh = single(database.index_bytes())
        size = -(-len(database.data.rows) // batches)
        for turn in range(REPLACEMENTS * batches):
            database.session.run(f"""
                WITH old AS (DELETE FROM items WHERE id / {size} = {turn % batches} RETURNING *)
                INSERT INTO items SELECT * FROM old""")
            database.session.run("VACUUM items")
        if not database.session.value("SELECT structmatch_verify('items_cosine')"):
            raise AssertionError("the index does not verify")
        yield Figure(work, single(database.index_bytes()), fresh, "a fresh build", "B", "ratio")
        context.databases.drop_scratch()

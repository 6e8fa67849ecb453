"""Work that reads every row, with no index."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from bench import datasets, searches, wire
from bench.database import HNSW, STRUCTMATCH, Database
from bench.results import Figure, Target, at_least, at_most, single
from bench.session import Runner, Statement
from bench.suites import Context
from bench.timing import Contender, race
from bench.workload import OPERATORS, Workload, check_agreement

SETS = datasets.SETS

SEARCHES = {
    "structured match, 4 controls": Workload(controls=4, queries=20),
    "structured match, 16 controls": Workload(controls=16, queries=20),
    **{f"`{operator}`": Workload(operator, queries=20) for operator in OPERATORS},
}
WEIGHTED = "`structured_match_weighted`, one target"
BASIS = "`control_basis`"
MEMORY = "a backend's private memory at the last row"

# Values in the tables for input and output.
SAMPLE_VALUES = 3_000_000


def targets(name: str) -> dict[str, Target]:
    """Return the bounds on this suite's figures."""
    if name != "minilm":
        return {}
    forms = ("text input", "text output", "binary COPY in", "binary COPY out")
    level = (*SEARCHES, "`avg`", *(f"{work}, per row" for work in forms))
    return dict.fromkeys(level, at_least(1)) | {
        "structured match, 4 controls": at_least(2),
        "structured match, 16 controls": at_least(3.5),
        "text input, per row": at_least(2),
        WEIGHTED: at_most(1.1),
        BASIS: at_most(1.2),
        MEMORY: at_most(1.01),
    }


def run(context: Context) -> Iterator[Figure]:
    """Yield the figures."""
    sides = [context.databases.get(kind) for kind in (STRUCTMATCH, HNSW)]
    # Every call takes long enough to be a sample by itself.
    rounds = 7 if targets(sides[0].data.name) else 3
    compete = partial(race, rounds=rounds, calls=1)

    floor = "SELECT id FROM items ORDER BY (bucket * 0.5::float8) DESC LIMIT 10"
    yield Figure(
        "floor: scan and sort, no vector", compete([_query(sides[0], floor)])[0], kind="value"
    )

    for work, workload in SEARCHES.items():
        ours, theirs = (searches.sequential(side, workload) for side in sides)
        mine, other = compete([ours, theirs])
        check_agreement(sides[0].data, workload, ours.answers(), theirs.answers())
        yield Figure(work, mine, other, "pgvector")

    mine, other = compete([_query(side, "SELECT avg(embedding) FROM items") for side in sides])
    yield Figure("`avg`", mine, other, "pgvector")

    count = SAMPLE_VALUES // sides[0].data.rows.shape[1]
    pairs = [_input_and_output(side, count) for side in sides]
    for work in pairs[0]:
        mine, other = (s.scaled(1 / count) for s in compete([pair[work] for pair in pairs]))
        yield Figure(f"{work}, per row", mine, other, "pgvector")

    if targets(sides[0].data.name):
        yield from _beside_ourselves(sides[0])


def _query(database: Database, sql: str) -> Runner:
    return Runner(database.session, Statement(sql))


def _beside_ourselves(database: Database) -> Iterator[Figure]:
    compete = partial(race, rounds=11, calls=1)
    workload = SEARCHES["structured match, 4 controls"]
    plain = searches.sequential(database, workload)
    yield _memory(database, plain.statement)

    call = "structured_match_weighted($1::vector, embedding, $2::vector[], ARRAY[$3::vector],"
    sql = re.sub(r"structured_match\(.*\)", f"{call} 0.5, '{{0.5}}')", plain.statement.sql)
    weighted = Runner(database.session, replace(plain.statement, sql=sql))
    mine, other = compete([weighted, plain])
    check_agreement(database.data, workload, weighted.answers(), plain.answers())
    yield Figure(WEIGHTED, mine, other, "`structured_match`", kind="ratio")

    basis = _query(database, "SELECT control_basis(embedding, label) IS NULL FROM items")
    means = _query(database, "SELECT avg(embedding) IS NULL FROM items GROUP BY label")
    mine, other = compete([basis, means])
    yield Figure(BASIS, mine, other, "`avg` by label", kind="ratio")


def binary_copies(database: Database, count: int) -> dict[str, Contender]:
    """Put the first rows in the table `sample`, and return the COPY of them in each direction."""
    session, data = database.session, database.data
    rows = list(wire.copy_data(data.rows[:count], data.labels[:count]))
    session.run("""
        DROP TABLE IF EXISTS sample, copied;
        CREATE UNLOGGED TABLE sample (LIKE items INCLUDING STORAGE);
        CREATE UNLOGGED TABLE copied (LIKE items INCLUDING STORAGE)""")
    session.copy("sample", rows)

    def copy_in(_: int) -> float:
        session.run("TRUNCATE copied")
        return session.copy("copied", rows)

    return {
        "binary COPY in": copy_in,
        "binary COPY out": lambda _: session.run("COPY sample TO '/dev/null' (FORMAT binary)"),
    }


def _input_and_output(database: Database, count: int) -> dict[str, Contender]:
    session, copies = database.session, binary_copies(database, count)
    session.run("""
        DROP TABLE IF EXISTS texts;
        CREATE UNLOGGED TABLE texts (id int, spelled text STORAGE external);
        INSERT INTO texts SELECT id, embedding::text FROM sample""")
    exact = "SELECT bool_and(spelled::vector = embedding) FROM texts JOIN sample USING (id)"
    if not session.value(exact):
        raise AssertionError(f"vectors do not survive text in {database.name}")
    return {
        "text input": Runner(session, Statement("SELECT count(spelled::vector) FROM texts")),
        "text output": Runner(session, Statement("SELECT count(embedding::text) FROM sample")),
        **copies,
    }


def _memory(database: Database, search: Statement) -> Figure:
    """Read the backend's own size from inside one scan that scores every row."""
    rows = len(database.data.rows)
    score = re.findall(r"structured_match\(.*\)", search.sql)[0]
    sql = f"""
        SELECT substring(pg_read_file('/proc/self/status') FROM 'RssAnon:\\s*(\\d+)') FROM items
        WHERE CASE WHEN {score} > '-Infinity' THEN id IN (0, {rows // 10}, {rows - 1}) END"""
    runner = Runner(database.session, replace(search, sql=sql))
    runner(0)
    _, early, late = (single(kilobytes * 1024) for kilobytes in runner.ids(0))
    return Figure(MEMORY, late, early, "after a tenth of the rows", unit="B", kind="ratio")

"""Three shards beside one table. Run under docs/examples/shards/with-shards."""

import os
import re
from pathlib import Path

import psycopg

from bench import datasets, wire
from bench.page import DOCS, conditions, fill
from bench.progress import announce
from bench.report import table
from bench.session import Runner, Session, Statement
from bench.timing import race
from bench.workload import STRUCTURED, check_agreement, queries

EXAMPLE = DOCS / "examples" / "shards"
PARAMETERS = {"query": "$1::vector", "controls": "$2::vector[]", "target": "$3::vector"}
SENT = "SELECT coalesce(sum(rows), 0) FROM pg_stat_statements WHERE query LIKE 'FETCH%'"
SCANS = "SELECT sum(idx_scan) FROM pg_stat_user_indexes"
SHARD_ROWS = 10**7


def _sql(name: str) -> str:
    return re.sub(r":'(\w+)'", lambda v: PARAMETERS[v[1]], (EXAMPLE / name).read_text())


def _load(session: Session, shards: list[psycopg.Connection], data: datasets.Dataset) -> None:
    """Fill the coordinator's table `whole`, and copy each shard's share straight to it."""
    session.run("CREATE TABLE whole (id int, label int, bucket int, embedding vector(384))")
    session.copy("whole", wire.copy_data(data.rows, data.labels))
    session.run("CREATE INDEX whole_index ON whole USING structmatch (embedding)")
    session.run("VACUUM ANALYZE whole")
    for n, shard in enumerate(shards):
        share = f"""COPY (SELECT id::bigint, label, embedding FROM whole WHERE
            satisfies_hash_partition('items'::regclass, 3, {n}, id::bigint)) TO STDOUT BINARY"""
        shard.execute("CREATE EXTENSION pg_stat_statements; DROP INDEX items_embedding_idx")
        with (
            session.connection.cursor().copy(share) as source,
            shard.cursor().copy("COPY items FROM STDIN BINARY") as sink,
        ):
            for chunk in source:
                sink.write(chunk)
        shard.execute("CREATE INDEX ON items USING structmatch (embedding)")
        shard.execute("VACUUM ANALYZE items")
        shard.execute("CHECKPOINT")
    session.run("ANALYZE items0, items1, items2")
    session.run("CHECKPOINT")


def _traffic(shards: list[psycopg.Connection], runner: Runner) -> int:
    """Return how many rows the shards send for one search."""
    for shard in shards:
        shard.execute("SELECT pg_stat_statements_reset()")
    runner(0)
    return sum(count for shard in shards for (count,) in shard.execute(SENT))


def _sizing(heap: float, index: float, seconds: float) -> str:
    """Scale the costs of one row."""
    header = ["Rows", "Heap", "Index", "Core time per search", "Shards", "Time of a fan-out"]
    lines = (
        [
            f"{rows:,}",
            *(f"{rows * size / 1e9:,.1f} GB" for size in (heap, index)),
            f"{rows * seconds:.3g} s",
            str(rows // SHARD_ROWS),
            f"{SHARD_ROWS * seconds:.3g} s",
        ]
        for rows in (10**7, 10**8, 10**9)
    )
    return table(header, lines)


def main() -> None:
    """Measure each form of the search, and write the figures into docs/shards.md."""
    data = datasets.load("minilm", "full")
    session = Session("postgres")
    hosts = sorted(Path(os.environ["SHARDS"]).iterdir())
    shards = [psycopg.connect(host=str(host), autocommit=True) for host in hosts]
    announce(f"loading {len(data.rows):,} rows")
    _load(session, shards, data)

    announce("searching")
    arguments = [(q.vector, q.controls, q.target) for q in queries(data, STRUCTURED)]
    forms = {
        "one table": (_sql("merged.sql").replace("items", "whole"), "whole_index"),
        "partitioned table": (_sql("merged.sql"), "Merge Append"),
        "fan-out": (_sql("fan_out.sql"), "Async Foreign Scan"),
    }
    runners = [
        Runner(session, Statement(sql, arguments, expect=(node,))) for sql, node in forms.values()
    ]
    samples = race(runners, rounds=9, calls=20, seconds=0.5)

    rows = []
    for name, runner, sample in zip(forms, runners, samples, strict=True):
        check_agreement(data, STRUCTURED, runner.answers(), runners[0].answers())
        time = f"{sample.median * 1000:.1f} ± {sample.spread:.0%}"
        rows.append([name, time, str(_traffic(shards, runner))])
    if not all(scans for shard in shards for (scans,) in shard.execute(SCANS)):
        raise AssertionError("a shard did not use its index")

    count = len(data.rows)
    heap, index = (
        session.value("SELECT pg_table_size(%s)", name) / count for name in ("whole", "whole_index")
    )
    seconds = samples[0].median / count
    figures = {
        "searches": f"{table(['Search', 'ms per query', 'Rows sent by the shards'], rows)}\n"
        f"{conditions(session.value('SHOW server_version'))}"
        f"In the one table a row took {heap:,.0f} bytes of heap, {index:,.0f} bytes of index and "
        f"{seconds * 1e9:.0f} ns of each search.\n",
        "sizing": _sizing(heap, index, seconds),
    }
    print(*figures.values(), sep="\n")
    fill(DOCS / "shards.md", figures.__getitem__)


if __name__ == "__main__":
    main()

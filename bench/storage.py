"""Prints the table of docs/storage.md: what each storage mode of a vector column costs."""

from collections.abc import Iterator
from random import Random

from bench import datasets, report, wire
from bench.database import MAX_PLAIN_DIMENSIONS
from bench.datasets import Dataset
from bench.session import Runner, Session, Statement
from bench.timing import Contender, race

MODES = ("main", "external", "extended", "plain")
VALUES = 4_000_000

# Enough beside a MiniLM vector that the row passes the size at which PostgreSQL shrinks it.
NOTE = Random(0).randbytes(512).hex()


def _loader(session: Session, table: str, chunks: list[bytes]) -> Contender:
    def load(call: int) -> float:
        session.run(f"TRUNCATE {table}")
        return session.copy(f"{table} (id, label, bucket, embedding)", chunks)

    return load


def _measure(session: Session, title: str, data: Dataset, note: str = "") -> Iterator[list[str]]:
    dimensions = data.rows.shape[1]
    rows = VALUES // dimensions
    modes = [mode for mode in MODES if mode != "plain" or dimensions <= MAX_PLAIN_DIMENSIONS]
    for mode in modes:
        session.run(f"""
            DROP TABLE IF EXISTS {mode};
            CREATE TABLE {mode} (id int, label int, bucket int, note text DEFAULT '{note}',
                                 embedding vector STORAGE {mode})""")

    def times(contenders: list[Contender]) -> list[str]:
        samples = race(contenders, calls=10, seconds=0.03)
        return [f"{sample.median / rows * 1e6:.2f}" for sample in samples]

    def queries(sql: str) -> list[str]:
        arguments = [[data.held_out[0]] if "$1" in sql else []]
        return times([Runner(session, Statement(sql.format(mode), arguments)) for mode in modes])

    chunks = list(wire.copy_data(data.rows[:rows], data.labels[:rows]))
    loads = times([_loader(session, mode, chunks) for mode in modes])
    session.run("VACUUM ANALYZE")
    columns = zip(
        modes,
        queries("SELECT id FROM {} ORDER BY embedding <=> $1::vector LIMIT 10"),
        queries("SELECT sum(label) FROM {}"),
        loads,
        [f"{session.value('SELECT pg_table_size(%s)', mode) // rows:,}" for mode in modes],
        queries("UPDATE {} SET label = label + 1"),
        strict=True,
    )
    for i, cells in enumerate(columns):
        yield ["" if i else f"{title}, {dimensions:,}", *cells]


def main() -> None:
    """Measure on the server that the PG* variables name."""
    session = Session("postgres")
    session.run("CREATE EXTENSION structmatch")
    rows = [
        *_measure(session, "MiniLM with 1 kB of text", datasets.load("minilm", "quick"), NOTE),
        *_measure(session, "Fashion-MNIST", datasets.load("fashion", "quick")),
    ]
    for dimensions in (768, 1536, 3072):
        rows += _measure(session, "Random", datasets.gaussian(VALUES // dimensions, dimensions))
    header = ["Data, dimensions", "Storage", "Search", "Other scan", "COPY", "Bytes", "UPDATE"]
    print(report.table(header, rows))


if __name__ == "__main__":
    main()

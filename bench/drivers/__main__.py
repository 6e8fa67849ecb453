"""Time a query through each client, and write the figures into docs/clients.md."""

import os
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from clients import EXAMPLES, services

from bench import datasets, wire
from bench.drivers.searchers import Searcher, searchers
from bench.page import DOCS, conditions, fill
from bench.report import table
from bench.session import Session
from bench.timing import Contender, race
from bench.workload import STRUCTURED, queries


def _load(session: Session, data: datasets.Dataset) -> None:
    """Make the examples' tables, with real embeddings in place of theirs."""
    session.run(f"""
        CREATE EXTENSION structmatch;
        {(EXAMPLES / "schema.sql").read_text()}
        TRUNCATE items;
        ALTER TABLE items ALTER embedding TYPE vector({data.rows.shape[1]});
        CREATE TEMP TABLE loaded (id int, label int, bucket int, embedding vector)""")
    session.copy("loaded", wire.copy_data(data.rows, data.labels))
    session.run("INSERT INTO items SELECT id, 1 + id % 3, embedding FROM loaded")
    session.run("REINDEX TABLE items")
    session.run("VACUUM ANALYZE items")


def main() -> None:
    """Race the clients on a table small enough for their own costs to show."""
    data = datasets.load("minilm", "quick")
    asked = queries(data, STRUCTURED)
    answers: dict[int, list[str]] = {}

    def contender(searcher: Searcher) -> Contender:
        def call(number: int) -> float:
            seconds, names = searcher(asked[number % len(asked)])
            if names != answers.setdefault(number, names):
                raise AssertionError(f"the clients disagree on query {number}")
            return seconds

        return call

    with ExitStack() as stack:
        _, environment = stack.enter_context(services(shared_buffers="256MB"))
        classes = Path(stack.enter_context(TemporaryDirectory()))
        os.environ.update(environment, CLASSPATH=f"{environment['CLASSPATH']}:{classes}")
        session = Session("postgres")
        version = session.value("SHOW server_version")
        _load(session, data)
        clients = searchers(stack, environment["POOL_PORT"], classes)
        contenders = [contender(searcher) for searcher in clients.values()]
        # Long enough for Java's and JavaScript's compilers to warm up.
        race(contenders, rounds=1, calls=500, seconds=1)
        samples = race(contenders, rounds=9, seconds=0.5)

    rows = [
        [name, f"{s.median * 1000:.2f} ± {s.spread:.0%}", f"{s.median / samples[0].median:.2f}"]
        for name, s in zip(clients, samples, strict=True)
    ]
    figures = table(["Client", "ms per query", "Against psql"], rows)
    figures += f"\n{conditions(version)}"
    print(figures)
    fill(DOCS / "clients.md", lambda _: figures)


if __name__ == "__main__":
    main()

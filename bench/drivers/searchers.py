"""Each example's search, behind one interface. Making the arguments is not timed."""

import asyncio
import re
import subprocess
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from time import perf_counter
from typing import Any

import asyncpg
import pgvector.asyncpg
import pgvector.psycopg
import psycopg
import sqlalchemy.orm

from bench import wire
from bench.cache import Array
from bench.workload import Query
from docs.examples import (
    asyncpg_lists,
    asyncpg_pgvector,
    psycopg_lists,
    psycopg_pgvector,
    sqlalchemy_lists,
    sqlalchemy_pgvector,
)

HERE = Path(__file__).parent
EXAMPLES = Path(psycopg_lists.__file__).parent

# Returns the seconds taken and the names found.
Searcher = Callable[[Query], tuple[float, list[str]]]


def _lists(vectors: Array) -> Any:
    return vectors.tolist()


def _arrays(vectors: Array) -> Any:
    return vectors if vectors.ndim == 1 else list(vectors)


def _python(search: Callable[..., Any], db: Any, convert: Callable[[Array], Any]) -> Searcher:
    def searcher(query: Query) -> tuple[float, list[str]]:
        arguments = [convert(vectors) for vectors in (query.vector, query.controls, query.target)]
        start = perf_counter()
        rows = search(db, *arguments)
        return perf_counter() - start, [row[0] for row in rows]

    return searcher


def _dialogue(stack: ExitStack, *command: Any) -> Callable[[str, int], list[str]]:
    """Start a program, and return a function that sends it text and reads so many lines."""
    pipe = subprocess.PIPE
    process = stack.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True))

    def say(text: str, lines: int) -> list[str]:
        assert process.stdin and process.stdout
        print(text, file=process.stdin, flush=True)
        return [process.stdout.readline() for _ in range(lines)]

    return say


def _timer(stack: ExitStack, *command: Any) -> Searcher:
    say = _dialogue(stack, *command)

    def searcher(query: Query) -> tuple[float, list[str]]:
        vectors = (query.vector, query.target, *query.controls)
        seconds, *names = say(";".join(wire.text(v)[1:-1] for v in vectors), 1)[0].split()
        return float(seconds), names

    return searcher


def _psql(stack: ExitStack) -> Searcher:
    say = _dialogue(stack, "psql", "-XqAt", "-vON_ERROR_STOP=on", "-c", r"\timing", "-f-")
    *_, statement = (EXAMPLES / "psql.sql").read_text().rpartition("\nSELECT")

    def searcher(query: Query) -> tuple[float, list[str]]:
        values = {"query": query.vector, "controls": query.controls, "target": query.target}
        sql = re.sub(r":'(\w+)'", lambda name: f"'{wire.text(values[name[1]])}'", statement)
        *rows, timing = say(f"SELECT {sql}", query.workload.limit + 1)
        return float(timing.split()[1]) / 1000, [row.partition("|")[0] for row in rows]

    return searcher


def searchers(stack: ExitStack, pool_port: str, classes: Path) -> dict[str, Searcher]:
    """Connect every client. Java's classes are compiled into `classes`."""

    def connect(**options: Any) -> Any:
        return stack.enter_context(psycopg.connect(autocommit=True, **options))

    registered = connect()
    pgvector.psycopg.register_vector(registered)

    loop = stack.enter_context(asyncio.Runner()).get_loop()
    bare, with_codec = (loop.run_until_complete(asyncpg.connect(loop=loop)) for _ in range(2))
    stack.callback(bare.terminate)
    stack.callback(with_codec.terminate)
    loop.run_until_complete(pgvector.asyncpg.register_vector(with_codec))

    def awaited(search: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *arguments: loop.run_until_complete(search(*arguments))

    engine = sqlalchemy.create_engine("postgresql+psycopg://")
    core = stack.enter_context(sqlalchemy_lists.binary_engine().connect())
    orm = stack.enter_context(sqlalchemy.orm.Session(engine))

    sources = [HERE / "Timer.java", EXAMPLES / "Jdbc.java"]
    subprocess.run(["javac", "-d", classes, *sources], check=True)
    pooled = connect(port=pool_port, prepare_threshold=None)
    return {
        "psql": _psql(stack),
        "psycopg, lists": _python(psycopg_lists.search, connect(), _lists),
        "psycopg, lists, PgBouncer": _python(psycopg_lists.search, pooled, _lists),
        "psycopg, pgvector's package": _python(psycopg_pgvector.search, registered, _arrays),
        "asyncpg, lists": _python(awaited(asyncpg_lists.search), bare, _lists),
        "asyncpg, pgvector's package": _python(
            awaited(asyncpg_pgvector.search), with_codec, _arrays
        ),
        "SQLAlchemy, lists": _python(sqlalchemy_lists.search, core, _lists),
        "SQLAlchemy, pgvector's package": _python(sqlalchemy_pgvector.search, orm, _lists),
        "node-postgres": _timer(stack, "node", HERE / "timer.js"),
        "JDBC": _timer(stack, "java", "Timer"),
    }

"""Every program in docs/examples returns numpy's ranking, through the index."""

import asyncio
import contextlib
import importlib
import json
import os
import sys

import asyncpg
import huggingface_hub.errors
import numpy as np
import pgvector.asyncpg
import pgvector.psycopg
import pytest
import sqlalchemy.orm
from clients import EXAMPLES, LOG_PLANS, services
from cluster import psql, run, value
from reference import control_basis, direction, score, text, texts
from test_demo import DISHES, VECTORS

QUERY, TARGET = [1.0, 2.0, 0.0, 3.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0]
CONTROLS = [[1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [1.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0]]
SHAPES = [(CONTROLS[1:], TARGET), ([], TARGET), (None, None)]
INTERPRETERS = {
    ".py": [sys.executable],
    ".js": ["node"],
    ".java": ["java"],
    ".sql": ["psql", "-XqAt", "--file"],
}
PYTHON = [f"{d}_{v}" for d in ("psycopg", "asyncpg", "sqlalchemy") for v in ("lists", "pgvector")]
PROGRAMS = ["psql.sql", "node.js", "Jdbc.java", "pooled.py", *(f"{name}.py" for name in PYTHON)]


@pytest.fixture(scope="module")
def server():
    with services(**LOG_PLANS) as cluster_and_environment:
        yield cluster_and_environment


@pytest.fixture
def db(server, flavour, monkeypatch):
    """A connection to the examples' database for a flavour, which the environment names too."""
    cluster, environment = server
    for name, setting in {**environment, "PGDATABASE": flavour}.items():
        monkeypatch.setenv(name, setting)
    with cluster.connect() as admin:
        new = not value(admin, "SELECT count(*) FROM pg_database WHERE datname = %s", [flavour])
        if new:
            admin.execute(f"CREATE DATABASE {flavour}")
    with cluster.connect(flavour) as connection:
        if new:
            connection.execute(f"CREATE EXTENSION {flavour} CASCADE")
            psql(connection, "--file", EXAMPLES / "schema.sql")
        connection.execute("DELETE FROM items WHERE name NOT LIKE 'item %'")
        yield connection


def expected(db, controls=CONTROLS, target=TARGET):
    rows = db.execute("""SELECT i.name || '|' || c.name, embedding::real[]
                         FROM items i JOIN categories c ON c.id = category_id""").fetchall()
    names, vectors = zip(*rows, strict=True)
    scores = score(QUERY, np.array(vectors), controls or [], target)
    return [names[i] for i in np.argsort(-scores)[:10]]


@contextlib.contextmanager
def using_the_index(server, times=1):
    cluster, _ = server
    before = len(cluster.log())
    yield
    assert cluster.log()[before:].count("items_embedding_idx") == times


@pytest.mark.parametrize("program", PROGRAMS)
def test_example(server, db, program, tmp_path, monkeypatch):
    if program == "pooled.py":
        monkeypatch.setenv("PGPORT", os.environ["POOL_PORT"])
    path = EXAMPLES / program
    with using_the_index(server):
        found = run(*INTERPRETERS[path.suffix], path, cwd=tmp_path).splitlines()
    assert found == expected(db)
    assert found[0] == "hammer|tools"


def example(name):
    return importlib.import_module(f"docs.examples.{name}")


def search_from_python(name, db, controls, target):
    search = example(name).search
    if name.startswith("asyncpg"):

        async def ask():
            connection = await asyncpg.connect()
            if name == "asyncpg_pgvector":
                await pgvector.asyncpg.register_vector(connection)
            rows = await search(connection, QUERY, controls, target)
            await connection.close()
            return rows

        return asyncio.run(ask())
    if name.startswith("sqlalchemy"):
        make = getattr(example(name), "binary_engine", None)
        engine = make() if make else sqlalchemy.create_engine("postgresql+psycopg://")
        with sqlalchemy.orm.Session(engine) as session:
            rows = search(session, QUERY, controls, target)
        engine.dispose()
        return rows
    if name == "psycopg_lists":
        return search(db, QUERY, controls, target)
    pgvector.psycopg.register_vector(db)
    arrays = controls and [np.array(control) for control in controls]
    return search(db, np.array(QUERY), arrays, target and np.array(target))


def searches_from_node():
    script = f"""
        (async () => {{
          const {{ search }} = require({json.dumps(str(EXAMPLES / "node.js"))});
          const db = new (require("pg").Client)();
          await db.connect();
          for (const [controls, target] of {json.dumps(SHAPES)})
            for (const row of await search(db, {QUERY}, controls, target))
              console.log(row.join("|"));
          await db.end();
        }})();"""
    return run("node", "-e", script).splitlines()


def searches_from_java(directory):
    def array(kind, values):
        braces = str(values).replace("[", "{").replace("]", "}").replace(".0", "f")
        return "null" if values is None else f"new float{kind} {braces}"

    calls = "".join(
        f"Jdbc.search(db, {array('[]', QUERY)}, {array('[][]', controls)}, {array('[]', target)})"
        ".forEach(System.out::println);"
        for controls, target in SHAPES
    )
    # The launcher runs the first class in a file.
    caller = f"""class Caller {{ public static void main(String[] a) throws SQLException {{
        Connection db = Jdbc.connect(); {calls} }} }}"""
    source = (EXAMPLES / "Jdbc.java").read_text().replace("public class", f"{caller} class")
    (directory / "Caller.java").write_text(source)
    return run("java", directory / "Caller.java").splitlines()


@pytest.mark.parametrize("client", [*PYTHON, "node", "java"])
def test_other_shapes_of_controls(server, db, client, tmp_path):
    with using_the_index(server, len(SHAPES)):
        if client == "node":
            found = searches_from_node()
        elif client == "java":
            found = searches_from_java(tmp_path)
        else:
            rows = [row for shape in SHAPES for row in search_from_python(client, db, *shape)]
            found = ["|".join(row) for row in rows]
    assert found == [row for shape in SHAPES for row in expected(db, *shape)]


@pytest.mark.parametrize("controls", [texts(CONTROLS), [text(c) for c in CONTROLS]])
def test_strings(db, controls):
    rows = example("psycopg_lists").search(db, text(QUERY), controls, text(TARGET))
    assert ["|".join(row) for row in rows] == expected(db)


def test_from_text(db):
    try:
        program = example("from_text")
    except huggingface_hub.errors.LocalEntryNotFoundError:
        pytest.skip("the model cannot be downloaded")
    found = run(sys.executable, program.__file__).splitlines()

    embeddings = np.array([program.embed(dish["description"]) for dish in DISHES])
    # The demo's vectors came from the same model through sentence-transformers.
    assert (embeddings * VECTORS).sum(axis=1).min() > 0.97
    controls = control_basis(embeddings, np.array([dish["cuisine_id"] for dish in DISHES]))
    target = direction(*(list(map(program.embed, side)) for side in (program.MORE, program.LESS)))
    scores = score(program.embed(program.QUERY), embeddings, controls, target, beta=1)
    assert found == ["{name}|{course}".format(**DISHES[i]) for i in np.argsort(-scores)[:5]]
    # One dish in ten is a dessert, and the query is not.
    assert sum(line.endswith("|dessert") for line in found) >= 3

"""The example of three shards answers as one table does, and moves few rows."""

import re

import numpy as np
import psycopg
import pytest
from clients import EXAMPLES, LOG_PLANS
from cluster import psql, run
from reference import score, texts

SHARDS = EXAMPLES / "shards"
FORMS = ["merged.sql", "fan_out.sql"]
ROWS = 9000
RANDOM = np.random.default_rng(0)
VECTORS = RANDOM.integers(-99, 100, (ROWS, 384))
QUERY, TARGET, *CONTROLS = RANDOM.integers(-99, 100, (4, 384)).tolist()


def search(db, form, prefix=""):
    variables = [
        f"--set=query={QUERY}",
        f"--set=target={TARGET}",
        f"--set=controls={texts(CONTROLS)}",
    ]
    return psql(db, *variables, input=prefix + (SHARDS / form).read_text())


def script(name, flavour):
    """One of the example's files, with the changes that the docs give for a flavour."""
    sql = (SHARDS / name).read_text()
    if flavour == "structmatch_pgvector":
        sql = sql.replace("CREATE EXTENSION structmatch", f"CREATE EXTENSION {flavour} CASCADE")
        sql = sql.replace("extensions 'structmatch'", f"extensions 'vector,{flavour}'")
    return sql


@pytest.fixture
def shards(flavour, empty_db, new_cluster):
    settings = {"shared_preload_libraries": "pg_stat_statements", "auto_explain.log_settings": "on"}
    clusters = [new_cluster(**settings, **LOG_PLANS) for _ in range(3)]
    for cluster in clusters:
        with cluster.init().start().connect() as shard:
            psql(shard, input=script("shard.sql", flavour))
            shard.execute("CREATE EXTENSION pg_stat_statements")
    hosts = [f"--set=host{n}={cluster.host}" for n, cluster in enumerate(clusters)]
    psql(empty_db, *hosts, input=script("coordinator.sql", flavour))
    with empty_db.cursor().copy("COPY items (id, embedding) FROM STDIN") as copy:
        for row in enumerate(map(str, VECTORS.tolist())):
            copy.write_row(row)
    empty_db.execute("ANALYZE items0, items1, items2")
    on_each(clusters, "ANALYZE items")
    return clusters


def on_each(shards, sql):
    return [run("psql", "-XAtqc", sql, env=shard.env) for shard in shards]


def test_search(empty_db, shards):
    scores = score(QUERY, VECTORS, CONTROLS, TARGET)
    best = np.argsort(-scores)[:10]
    for searches, form in enumerate(FORMS, 1):
        plan = search(empty_db, form, "EXPLAIN (VERBOSE) ")
        assert len(re.findall(r"Remote SQL: .* ORDER BY public.structured_match", plan)) == 3
        if form == "fan_out.sql":
            assert plan.count("Async Foreign Scan") == 3
            assert len(re.findall(r"Remote SQL: .* LIMIT 10", plan)) == 3

        on_each(shards, "SELECT pg_stat_statements_reset()")
        found = search(empty_db, form)
        ids, values = np.array([line.split("|") for line in found.splitlines()], float).T
        assert ids.tolist() == best.tolist()
        np.testing.assert_allclose(values, scores[best], rtol=1e-5)

        sent = "SELECT sum(rows) FROM pg_stat_statements WHERE query LIKE 'FETCH%'"
        assert on_each(shards, sent) == ["10"] * 3
        assert [s.log().count("items_embedding_idx") for s in shards] == [searches] * 3

    empty_db.execute("ALTER SERVER shard0 OPTIONS (options '-c structmatch.recall=0.95')")
    assert len(search(empty_db, "fan_out.sql").splitlines()) == 10
    assert ["structmatch.recall = '0.95'" in s.log() for s in shards] == [True, False, False]


@pytest.mark.parametrize("flavour", ["structmatch"])
def test_a_shard_that_is_down_is_an_error(empty_db, shards):
    # First in the middle of a search, and then from the start.
    cursor = empty_db.cursor("reader")
    with pytest.raises(psycopg.OperationalError), empty_db.transaction(), cursor:
        order = "structured_match(%s, embedding) DESC"
        cursor.execute(f"SELECT id FROM items ORDER BY {order}", [str(QUERY)]).fetchmany(10)
        shards[1].crash()
        cursor.fetchall()
    for form in FORMS:
        with pytest.raises(AssertionError, match='could not connect to server "shard1"'):
            search(empty_db, form)


def test_the_example_runs(new_cluster):
    coordinator = new_cluster().init().start()
    command = [SHARDS / "with-shards", "psql", "-XqAt", "--file", SHARDS / "example.sql"]
    _, merged, fanned_out = re.split(r".*:\n", run(*command, env=coordinator.env) + "\n")
    assert len(merged.splitlines()) == 10
    assert fanned_out == merged

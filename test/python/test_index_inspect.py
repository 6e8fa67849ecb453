"""What the functions that look into an index refuse, and how a build names its phases."""

import pytest
from cluster import column
from psycopg import errors


@pytest.fixture(scope="module")
def tables(module_db):
    module_db.execute("""
        CREATE TABLE items (id int PRIMARY KEY, e vector(2)) PARTITION BY HASH (id);
        CREATE TABLE part PARTITION OF items FOR VALUES WITH (MODULUS 1, REMAINDER 0);
        CREATE INDEX parent ON items USING structmatch (e);
        INSERT INTO items VALUES (0, '[1,2]')""")
    with pytest.raises(errors.DivisionByZero):
        module_db.execute(
            "CREATE INDEX CONCURRENTLY failed ON part USING structmatch (e) WHERE 1 / id > 0"
        )
    return module_db


@pytest.mark.parametrize("function", ["structmatch_verify", "structmatch_index_info"])
@pytest.mark.parametrize(
    ("name", "error", "message"),
    [
        ("4000000000", errors.UndefinedObject, "does not exist"),
        ("part", errors.WrongObjectType, "is not a structmatch index"),
        ("part_pkey", errors.WrongObjectType, "is not a structmatch index"),
        ("parent", errors.WrongObjectType, "Name the index of one partition"),
        ("failed", errors.ObjectNotInPrerequisiteState, "It is invalid"),
    ],
)
def test_refusals(tables, function, name, error, message):
    with pytest.raises(error, match=message):
        tables.execute(f"SELECT {function}(%s::regclass)", [name])


def test_every_phase_of_a_build_has_a_name(module_db):
    names = """
        SELECT pg_indexam_progress_phasename(oid, phase)
        FROM pg_am, generate_series(1, 6) phase WHERE amname = 'structmatch' ORDER BY phase"""
    assert column(module_db, names) == [
        "initializing",
        "sampling table",
        "clustering sample",
        "encoding rows",
        "writing partitions",
        None,
    ]

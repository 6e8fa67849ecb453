"""structmatch_pgvector, and the way from pgvector to the standalone extension."""

import re

import psycopg
import pytest
from cluster import REPOSITORY, address, column, plan, psql, run, value
from sample import check_sample, load_sample, state

pytestmark = pytest.mark.usefixtures("pgvector")

ITEMS = """
    CREATE TABLE items (id int PRIMARY KEY, embedding vector(384));
    INSERT INTO items
    SELECT id, ARRAY(SELECT hashint4(id * 384 + i) / 2e9 FROM generate_series(1, 384) i)
    FROM generate_series(1, 500) id;
    INSERT INTO items VALUES (0, NULL);
    CREATE INDEX ON items USING hnsw (embedding vector_cosine_ops)"""
BITS = "SELECT vector_send(embedding) FROM items ORDER BY id"


def item(number):
    return f"(SELECT embedding FROM items WHERE id = {number})"


SCORE = f"structured_match({item(1)}, embedding, ARRAY[{item(2)}, {item(3)}], {item(4)})"


def check_indexed(connection, expression, direction=""):
    query = f"SELECT id, {expression} FROM items ORDER BY 2 {direction} LIMIT 40"
    connection.execute("SET enable_indexscan = off; RESET enable_seqscan")
    assert "StructmatchScan" not in plan(connection, query)
    scanned = connection.execute(query).fetchall()
    connection.execute("RESET enable_indexscan; SET enable_seqscan = off")
    assert "StructmatchScan" in plan(connection, query)
    assert connection.execute(query).fetchall() == scanned


def test_both_flavours_give_the_same_bits(new_db):
    results = []
    for extension in ("structmatch", "structmatch_pgvector"):
        connection = new_db()
        load_sample(connection, extension)
        connection.execute("SET search_path = public, ext")
        method = connection.execute("""
            SELECT vector_direction(controls, ARRAY[e])::text, project_out(e, controls)::text,
                   structured_match_parts(controls[1], e, controls[2:], controls[1])::text,
                   structured_match_weighted(e, e, controls, controls, 1, '{1,-2}', 0.5),
                   (SELECT control_basis(e, id % 7)::text FROM items WHERE id > 0),
                   (SELECT ranking_quality(id % 7 = 0 ORDER BY score, id)::text FROM items)
            FROM items, directions WHERE id = 2 AND name = 'two'""").fetchall()

        # Distances, and so lengths, are pgvector's own and round in their own way.
        digests = {k: v for k, v in state(connection).items() if k not in ("nearest", "wide")}
        results.append((method, digests))
    assert results[0] == results[1]


@pytest.mark.parametrize("libraries", ["vector,structmatch", "structmatch,vector", ""])
def test_beside_hnsw_in_either_load_order(libraries, new_db):
    setup = new_db("vector")
    setup.execute(ITEMS)
    file = value(setup, "SELECT pg_relation_filenode('items')")
    setup.execute("CREATE EXTENSION structmatch_pgvector")
    setup.execute("CREATE INDEX ours ON items USING structmatch (embedding)")
    assert value(setup, "SELECT pg_relation_filenode('items')") == file

    options = f"-c session_preload_libraries={libraries}"
    with psycopg.connect(address(setup), autocommit=True, options=options) as connection:
        connection.execute(f"INSERT INTO items SELECT 501, {item(7)} + {item(8)}")
        check_indexed(connection, SCORE, "DESC")
        for operator in ("<->", "<#>"):
            check_indexed(connection, f"embedding {operator} {item(1)}")
        assert value(connection, "SELECT structmatch_verify('ours')")

        nearest = f"SELECT id FROM items ORDER BY embedding <=> {item(501)} LIMIT 1"
        with connection.transaction(force_rollback=True):
            connection.execute("DROP INDEX ours")
            assert "Index Scan using items_embedding_idx" in plan(connection, nearest)
            assert value(connection, nearest) == 501
        connection.execute("DROP INDEX items_embedding_idx")
        check_indexed(connection, f"embedding <=> {item(1)}")


def test_in_a_schema_apart_from_pgvector(empty_db):
    load_sample(empty_db, "structmatch_pgvector")
    empty_db.execute("CREATE SCHEMA other; ALTER EXTENSION vector SET SCHEMA other")
    check_sample(empty_db)


def test_dropping_it_leaves_pgvector_alone(new_db):
    connection = new_db("vector", "structmatch_pgvector")
    connection.execute(ITEMS + "; CREATE INDEX ON items USING structmatch (embedding)")
    before = column(connection, BITS)
    connection.execute("DROP EXTENSION structmatch_pgvector CASCADE")
    assert column(connection, BITS) == before
    indexes = "SELECT indexname FROM pg_indexes WHERE tablename = 'items' ORDER BY 1"
    assert column(connection, indexes) == ["items_embedding_idx", "items_pkey"]


@pytest.mark.parametrize("schema", ["public", "other"])
def test_standalone_beside_pgvector_names_the_other_flavour(schema, new_db):
    connection = new_db("vector")
    connection.execute("CREATE SCHEMA other")
    with pytest.raises(psycopg.errors.DuplicateObject) as error:
        connection.execute(f"CREATE EXTENSION structmatch SCHEMA {schema}")
    assert "CREATE EXTENSION structmatch_pgvector" in error.value.diag.message_hint


def test_another_type_named_vector_is_refused(new_db):
    connection = new_db("vector")
    connection.execute("CREATE SCHEMA other; CREATE TYPE other.vector AS (x int, y int)")
    with pytest.raises(psycopg.errors.DuplicateObject, match="is not pgvector's"):
        connection.execute("CREATE EXTENSION structmatch_pgvector SCHEMA other")


def documented_move():
    page = (REPOSITORY / "docs" / "install.md").read_text()
    return re.search(r"runs this block. -->\n```sql\n(.*?)```", page, re.DOTALL)[1]


@pytest.mark.parametrize("extensions", [["vector"], ["vector", "structmatch_pgvector"]])
def test_documented_move(extensions, new_db):
    connection = new_db(*extensions)
    connection.execute(ITEMS)
    before = column(connection, BITS)
    psql(connection, input=documented_move())
    assert column(connection, "SELECT extname FROM pg_extension ORDER BY 1") == [
        "plpgsql",
        "structmatch",
    ]
    assert column(connection, BITS) == before
    check_indexed(connection, SCORE, "DESC")


def test_documented_move_loses_no_forgotten_column(new_db):
    connection = new_db("vector")
    connection.execute(ITEMS + "; CREATE TABLE forgotten AS SELECT '{\"[1,2]\"}'::vector[] AS v")
    with pytest.raises(AssertionError, match="column v of table forgotten depends on"):
        psql(connection, input=documented_move())
    assert value(connection, "SELECT to_regclass('items_embedding_idx') IS NOT NULL")

    connection.execute("ALTER TABLE forgotten ALTER v TYPE text[]")
    psql(connection, input=documented_move())
    connection.execute("ALTER TABLE forgotten ALTER v TYPE vector[] USING v::vector[]")
    assert value(connection, "SELECT v[1]::text FROM forgotten") == "[1,2]"


@pytest.mark.parametrize("binary", [False, True])
def test_pgvector_data_loads_into_the_standalone_type(binary, new_db, db, tmp_path):
    source = new_db("vector")
    source.execute(ITEMS)
    db.execute("CREATE TABLE items (id int, embedding vector(384))")
    if binary:
        psql(source, "-c", r"\copy items TO 'rows' (FORMAT binary)", cwd=tmp_path)
        psql(db, "-c", r"\copy items FROM 'rows' (FORMAT binary)", cwd=tmp_path)
    else:
        psql(db, input=run("pg_dump", "--data-only", address(source)))
    assert column(db, BITS) == column(source, BITS)

"""What a call site keeps between rows stays right, and stays small."""

import numpy as np
import pytest
import reference
from cluster import column, value
from reference import parse, text, texts

DRAWS = {
    "q": lambda rng, vectors: vectors(1)[0],
    "e": lambda rng, vectors: vectors(1)[0],
    "controls": lambda rng, vectors: vectors(rng.integers(0, 3)),
    "targets": lambda rng, vectors: vectors(rng.integers(0, 2)),
    "alpha": lambda rng, vectors: rng.normal(),
    "beta": lambda rng, vectors: rng.normal(),
    "strength": lambda rng, vectors: rng.choice([1, rng.uniform()]),
}


def wandering_arguments(dimensions):
    """Rows that each differ from the last in one argument, but for a change of dimension."""
    rng = np.random.default_rng(0)
    for dim in dimensions:

        def vectors(count, dim=dim):
            # Few distinct values, so that they compress.
            return np.resize(rng.integers(1, 99, size=(7, count)), (dim, count)).T.astype(float)

        row = {name: draw(rng, vectors) for name, draw in DRAWS.items()}
        for name in rng.permutation(list(DRAWS) * 3):
            row = {**row, name: DRAWS[name](rng, vectors)}
            yield row


@pytest.mark.parametrize(
    ("storage", "dimensions"),
    [("plain", [5, 40]), ("main", [5, 30, 31]), ("main", [900, 3000]), ("external", [900, 901])],
)
def test_arguments_that_change_between_rows(db, storage, dimensions):
    rows = list(wandering_arguments(dimensions))
    db.execute("""
        CREATE TABLE calls (id serial, q vector, e vector, controls vector[], targets vector[],
                            alpha float8, betas float8[], strength float8)""")
    for name in ["q", "e", "controls", "targets"]:
        db.execute(f"ALTER TABLE calls ALTER {name} SET STORAGE {storage}")
    with db.cursor().copy("COPY calls FROM STDIN") as copy:
        for i, row in enumerate(rows):
            row["betas"] = [row["beta"]] * len(row["targets"])
            vectors = text(row["q"]), text(row["e"]), texts(row["controls"]), texts(row["targets"])
            copy.write_row((i, *vectors, row["alpha"], row["betas"], float(row["strength"])))

    found = db.execute("""
        SELECT
            structured_match(q, e, nullif(controls, '{}'), targets[1], alpha,
                             coalesce(betas[1], 0)),
            structured_match_weighted(q, e, controls, targets, alpha, betas, strength),
            q <-> e, project_out(e, controls)
        FROM calls ORDER BY id""")
    for row, (score, weighted, distance, residual) in zip(rows, found, strict=True):
        arguments = [row[name] for name in ["q", "e", "controls", "targets", "alpha", "betas"]]
        bound = reference.tolerance(row["e"], row["alpha"], row["betas"])
        assert abs(score - reference.weighted(*arguments)) <= bound
        assert abs(weighted - reference.weighted(*arguments, row["strength"])) <= bound
        assert distance == pytest.approx(np.linalg.norm(row["q"] - row["e"]), rel=1e-6)
        expected = reference.project_out(row["e"], row["controls"])
        np.testing.assert_allclose(parse(residual), expected, atol=1e-4)


def test_variables_that_change_behind_one_pointer(db):
    db.execute("""
        CREATE FUNCTION walk() RETURNS SETOF float8[] LANGUAGE plpgsql AS $$
        DECLARE
            q vector := '[1,1,1]';
            controls vector[] := '{"[1,0,0]"}';
            betas float8[] := '{1}';
        BEGIN
            FOR i IN 1..6 LOOP
                CASE i % 3
                    WHEN 0 THEN q := ARRAY[1, i, 2];
                    WHEN 1 THEN controls[1] := ARRAY[1, 1, i];
                    ELSE betas[1] := i;
                END CASE;
                RETURN NEXT ARRAY[
                    structured_match_weighted(q, '[3,1,2]', controls, '{"[0,1,0]"}', 1, betas),
                    vector_norm(project_out('[3,1,2]', controls))];
            END LOOP;
        END $$""")
    found = column(db, "SELECT walk()")
    assert len(found) == 6
    query, controls, betas = [1, 1, 1], None, [1]
    for i, (score, length) in enumerate(found, 1):
        query = [1, i, 2] if i % 3 == 0 else query
        controls = [[1, 1, i]] if i % 3 == 1 else controls
        betas = [i] if i % 3 == 2 else betas
        assert score == pytest.approx(
            reference.weighted(query, [3, 1, 2], controls, [[0, 1, 0]], 1, betas), abs=1e-5
        )
        assert length == pytest.approx(np.linalg.norm(reference.project_out([3, 1, 2], controls)))


@pytest.mark.parametrize(
    "call", ["structured_match('[1,0]', '[1,1]', c) * 2", "vector_norm(project_out('[1,1]', c))"]
)
def test_an_error_leaves_nothing_half_prepared(db, call):
    db.execute(f"""
        CREATE FUNCTION attempt(c vector[]) RETURNS float8 LANGUAGE plpgsql AS $$
        BEGIN RETURN {call}; EXCEPTION WHEN data_exception THEN RETURN NULL; END $$""")
    good, bad = texts([[0, 1]]), texts([[1, 0], [1]])
    attempts = "SELECT attempt(c::vector[]) FROM unnest(%s::text[]) c"
    assert column(db, attempts, [[good, bad, bad, good]]) == [1, None, None, 1]


def test_a_query_vector_out_of_line_is_fetched_once(db):
    db.execute("""
        CREATE TABLE saved (q vector, controls vector[]);
        ALTER TABLE saved ALTER q SET STORAGE external, ALTER controls SET STORAGE external;
        INSERT INTO saved SELECT v, ARRAY[v] FROM CAST(array_fill(1, '{3000}') AS vector) v""")

    def pages(rows):
        (plan,) = value(
            db,
            f"""EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON)
            SELECT (SELECT q FROM saved) <=> e, project_out(e, (SELECT controls FROM saved)),
                structured_match((SELECT q FROM saved), e, (SELECT controls FROM saved))
            FROM (SELECT array_fill(i, '{{3000}}')::vector e
                  FROM generate_series(1, {rows}) i) t""",
        )
        return plan["Plan"]["Shared Hit Blocks"] + plan["Plan"]["Shared Read Blocks"]

    pages(1)
    assert pages(100) == pages(1)


@pytest.mark.parametrize(
    "expression",
    [
        "structured_match(v, e, ARRAY[v * v], v)",
        "structured_match_parts(v, e, ARRAY[v * v], v)",
        "structured_match_weighted(v, e, ARRAY[v * v], ARRAY[v], 1, ARRAY[i], 1.0 / i)",
        "project_out(e, ARRAY[v])",
        "vector_direction(ARRAY[v], ARRAY[e])",
        "(e <=> v, e + v, e = v, vector_hash(e))",
        "avg(e) OVER (ROWS UNBOUNDED PRECEDING)",
        "control_basis(e, i % 2) OVER (ROWS UNBOUNDED PRECEDING)",
    ],
)
def test_memory_does_not_grow_with_rows(db, expression):
    db.execute("""
        SET work_mem = '64kB';
        CREATE TABLE items (i int, e vector, v vector);
        INSERT INTO items SELECT i, array_fill(i, '{600}'), ARRAY[i + 1] || array_fill(1, '{599}')
        FROM generate_series(1, 3000) i;
        CREATE FUNCTION memory() RETURNS numeric LANGUAGE sql
            AS 'SELECT sum(total_bytes - free_bytes) FROM pg_backend_memory_contexts';
        SELECT memory()""")
    early, late = value(
        db,
        f"""SELECT array_agg(memory()) FILTER (WHERE i IN (500, 3000))
        FROM (SELECT i, {expression} AS x FROM items OFFSET 0) t WHERE num_nulls(x) = 0""",
    )
    assert late - early < 16384


@pytest.mark.parametrize(("rows", "generic"), [(10, True), (20_000, False)])
def test_parameters_stay_constants_where_many_rows_are_scored(db, rows, generic):
    db.execute(f"""
        CREATE TEMP TABLE scored AS SELECT ARRAY[i,1,2]::vector e FROM generate_series(1, {rows}) i;
        ANALYZE scored;
        PREPARE best (vector, vector) AS SELECT max(structured_match($1, e, ARRAY[$2])) FROM scored
    """)
    for _ in range(7):
        db.execute("EXECUTE best('[1,2,3]', '[0,0,1]')")
    used = value(db, "SELECT generic_plans > 0 FROM pg_prepared_statements WHERE name = 'best'")
    db.execute("DEALLOCATE best; DROP TABLE scored")
    assert used == generic

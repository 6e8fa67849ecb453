"""Directions, control bases, projection and ranking quality against their definitions."""

import numpy as np
import pytest
import reference
from cluster import value
from reference import parse, texts
from vector_tables import load, workers

both_plans = pytest.mark.parametrize("parallel", [False, True])

# Dimensions, labels, scale, and the offset that all rows share.
SHAPES = [(3, 2, 1, 0), (20, 20, 1e30, 0), (33, 7, 1e-30, 3), (384, 40, 1, 100)]


def labelled_rows(db, dim, count, scale, offset):
    """Labels of very uneven size."""
    rng = np.random.default_rng(dim)
    labels = rng.permutation(np.append(np.arange(count), rng.geometric(0.3, 600) % count))
    rows = rng.normal(size=(count, dim))[labels] + rng.normal(size=(len(labels), dim)) + offset
    rows = (rows * scale).astype(np.float32)
    load(db, rows, labels)
    return rows, labels


@both_plans
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("label", ["label", "repeat('x', 200) || label", "ROW(label, 'a'::text)"])
def test_control_basis_spans_the_differences_of_means(module_db, shape, label, parallel):
    embeddings, labels = labelled_rows(module_db, *shape)
    with workers(module_db, parallel) as rows:
        ((found,),) = rows(f"SELECT control_basis(e, {label})::text[] FROM items")
    basis = reference.wide([parse(vector) for vector in found])
    expected = reference.control_basis(embeddings, labels)
    assert len(basis) == shape[1] - 1
    np.testing.assert_allclose(basis @ basis.T, np.eye(len(basis)), atol=1e-6)
    np.testing.assert_allclose(basis.T @ basis, expected.T @ expected, atol=1e-6)


@both_plans
@pytest.mark.parametrize("shape", SHAPES)
def test_labels_have_one_mean_after_projection(module_db, shape, parallel):
    embeddings, _ = labelled_rows(module_db, *shape)
    with workers(module_db, parallel) as rows:
        ((basis,),) = rows("SELECT control_basis(e, label)::text FROM items")
        found = rows("SELECT avg(project_out(e, %s)) FROM items GROUP BY label", [basis])
    means = reference.wide([parse(mean) for (mean,) in found])
    length = np.linalg.norm(reference.wide(embeddings), axis=1).mean()
    assert np.linalg.norm(means[:, None] - means, axis=2).max() <= 1e-5 * length


def test_a_second_control_basis_finds_nothing_left(module_db):
    labelled_rows(module_db, *SHAPES[-1])
    again = """
        SELECT control_basis(project_out(e, (SELECT control_basis(e, label) FROM items)), label)
        FROM items"""
    assert value(module_db, f"SELECT ({again})::text") == "{}"


def test_workers_skip_nulls_and_may_find_no_rows(module_db):
    load(module_db, [[0, 0, 1], [3, 4, 1]], [0, 1])
    module_db.execute("INSERT INTO items SELECT i, i FROM generate_series(2, 5000) i")
    with workers(module_db, parallel=True) as rows:
        assert rows("SELECT control_basis(e, label)::text, avg(e) FROM items") == [
            ('{"[0.6,0.8,0]"}', "[1.5,2,1]")
        ]
        assert rows("SELECT control_basis(e, label), sum(e) FROM items WHERE id > 1") == [
            (None, None)
        ]


@both_plans
@pytest.mark.parametrize("shape", SHAPES)
def test_project_out_and_vector_direction(module_db, shape, parallel):
    embeddings, _ = labelled_rows(module_db, *shape)
    controls = embeddings[: min(shape[0] - 1, 9)]
    positive, negative = embeddings[-5:], embeddings[-8:-5]
    with workers(module_db, parallel) as rows:
        found = rows(
            """SELECT project_out(e, %s), vector_direction(%s::vector[] || e, %s)
            FROM items WHERE id < 100 ORDER BY id""",
            [texts(controls), texts(positive), texts(negative)],
        )
    residuals = reference.project_out(embeddings[:100], controls)
    for e, expected, (residual, direction) in zip(embeddings[:100], residuals, found, strict=True):
        bound = 1e-6 * np.linalg.norm(reference.wide(e))
        assert np.linalg.norm(parse(residual) - expected) <= bound
        expected = reference.direction([*positive, e], negative)
        np.testing.assert_allclose(parse(direction), expected, atol=1e-7)


@both_plans
@pytest.mark.parametrize(("count", "share"), [(64, 1), (65, 0.5), (5000, 0.01), (5000, 0.9)])
def test_ranking_quality(module_db, count, share, parallel):
    rng = np.random.default_rng(count)
    relevant = rng.uniform(size=count) < share
    positions = rng.permutation(count)
    load(module_db, positions[:, None], relevant)
    query = "SELECT (ranking_quality(label = 1 ORDER BY e <-> '[0]')).* FROM items"
    with workers(module_db, parallel) as rows:
        (found,) = rows(query)
    assert found == pytest.approx(reference.ranking_quality(relevant[np.argsort(positions)]))

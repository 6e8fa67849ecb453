"""The demo prints what numpy computes from its files, and that bears out its claim."""

import base64
import csv
import functools
import hashlib

import numpy as np
import pytest
from cluster import REPOSITORY, psql, value
from reference import ranking_quality, score

DEMO = REPOSITORY / "docs" / "demo"


def read(name):
    return list(csv.DictReader((DEMO / f"{name}.csv").read_text().splitlines()))


PACKED = {row["md5"]: base64.b64decode(row["bytes"]) for row in read("embeddings")}
DISHES = read("dishes")


def embed(rows):
    keys = [hashlib.md5(row["description"].encode()).hexdigest() for row in rows]
    vectors = np.array([list(PACKED[key]) for key in keys]) - 128
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


VECTORS = embed(DISHES)


@functools.cache
def label_means(attribute):
    rows = [row for row in read("exemplars") if row["attribute"] == attribute]
    labels = {row["label"] for row in rows}
    return {label: embed([r for r in rows if r["label"] == label]).mean(axis=0) for label in labels}


def ranking(query, course, controlled, beta):
    first, *others = label_means("cuisine").values()
    courses = dict(label_means("course"))
    target = courses.pop(course) - np.mean(list(courses.values()), axis=0)
    controls = np.array(others) - first if controlled else []
    return [DISHES[i] for i in np.argsort(-score(query, VECTORS, controls, target, 0.5, beta))]


@pytest.fixture(scope="module")
def printed(module_db):
    """The rows of the demo's tables, by their first cell."""
    lines = psql(module_db, "--file", DEMO / "demo.sql", cwd=REPOSITORY).splitlines()
    return {key: cells for key, *cells in (line.split("|") for line in lines)}


def test_every_text_has_its_embedding(printed, module_db):
    for table in ("dishes", "exemplars", "queries"):
        assert value(module_db, f"SELECT count(embedding) FROM {table}") == len(read(table))


def test_structured_match_finds_soups_where_cosine_follows_the_cuisine(printed):
    cuisines = {row["id"]: row["name"] for row in read("cuisines")}
    rows = [printed[str(rank)] for rank in range(1, 11)]
    cosine, structured = [row[:3] for row in rows], [row[3:] for row in rows]
    [query] = embed(read("queries"))
    for shown, controlled, beta in (cosine, False, 0), (structured, True, 0.5):
        best = ranking(query, "soup", controlled, beta)[:10]
        assert shown == [[d["name"], d["course"], cuisines[d["cuisine_id"]]] for d in best]

    def count(top, label):
        return sum(label in row for row in top)

    assert count(structured, "soup") >= 2 * count(cosine, "soup")
    assert count(structured, "Thai") < count(cosine, "Thai")


def test_mean_average_precision(printed):
    methods = {
        "cosine": (False, 0),
        "controls only": (True, 0),
        "target only": (False, 0.5),
        "controls and target": (True, 0.5),
    }
    for method, settings in methods.items():
        precisions = []
        for dish, query in zip(DISHES, VECTORS, strict=True):
            others = [d for d in ranking(query, dish["course"], *settings) if d is not dish]
            precisions.append(ranking_quality([d["course"] == dish["course"] for d in others])[0])
        assert float(*printed[method]) == pytest.approx(np.mean(precisions), abs=0.0051)
    assert sorted(methods, key=printed.get) == list(methods)

"""An index that grows by inserts is as good as one built afterwards."""

from statistics import fmean

import pytest
from lifecycle import check, create, effort, info, insert, ordering, ranked

ROWS = 6000

# Each gives row i, and the topic and spread of query i.
ARRIVALS = {
    "mixed topics": ("near(i, i % 20)", lambda i: (i % 20, 1)),
    "small topics in turn": (f"near(i, i / {ROWS // 20})", lambda i: (i % 20, 1)),
    "large topics in turn": (f"near(i, i / {ROWS // 3})", lambda i: (i % 3, 1)),
    "narrow cone": ("near(i, 0, 0.3)", lambda i: (0, 0.3)),
    "one cone after another": (f"near(i, i / {ROWS // 2}, 0.3)", lambda i: (i % 2, 0.3)),
}


def quality(db, query):
    """The work and the recall of 20 searches, and the index's shape."""
    scores = [ordering(-i, *query(i)) for i in range(1, 21)]
    return {
        "rescored": fmean(effort(db, score)["Rows Rescored"] for score in scores),
        "codes": fmean(effort(db, score, recall=0.95)["Codes Read"] for score in scores),
        "recall": fmean(
            len(set(ranked(db, score, 10)) & set(ranked(db, score, 10, recall=0.95))) / 10
            for score in scores
        ),
        **{field: info(db, field) for field in ("partitions", "balance", "size")},
    }


def assert_as_good_as_rebuilt(db, query):
    grown = quality(db, query)
    db.execute("REINDEX INDEX items_e")
    built = quality(db, query)
    assert grown["rescored"] <= 1.3 * built["rescored"]
    assert grown["recall"] >= 0.92
    assert grown["size"] <= 1.5 * built["size"]
    assert grown["balance"] < 3
    assert 0.5 < grown["partitions"] / built["partitions"] < 2
    assert grown["codes"] <= 1.5 * built["codes"]


@pytest.mark.parametrize("arrival", ARRIVALS)
def test_created_empty_then_loaded(db, arrival):
    vector, query = ARRIVALS[arrival]
    create(db)
    insert(db, 0, ROWS, vector)
    check(db, range(ROWS))
    assert_as_good_as_rebuilt(db, query)


@pytest.mark.parametrize("first", [3, 600])
def test_many_more_rows_on_new_topics(db, first):
    create(db, index=False)
    insert(db, 0, first, "near(i, 100 + i % 2)")
    db.execute("CREATE INDEX items_e ON items USING structmatch (e)")
    insert(db, first, ROWS)
    check(db, range(first + ROWS))
    assert_as_good_as_rebuilt(db, lambda i: (i % 20, 1))


def test_identical_rows(db):
    create(db)
    insert(db, 0, ROWS, "near(0, 0)")
    check(db, range(ROWS))
    assert info(db, "partitions") > 4
    assert info(db, "balance") < 3
    size = info(db, "size")
    db.execute("REINDEX INDEX items_e")
    assert size <= 1.5 * info(db, "size")

"""What docs/index.md says of query forms and of recall is true of its own examples."""

import re

import pytest
from cluster import REPOSITORY, psql

PAGE = (REPOSITORY / "docs/index.md").read_text()
BLOCKS = re.findall(r"^```sql\n(.*?)^```\n", PAGE, re.M | re.S)


def forms(heading):
    table = re.search(rf"^\| {heading} \|.*?\n\n", PAGE, re.M | re.S).group()
    return re.findall(r"^\| `(.*?)` \|", table, re.M)


@pytest.mark.parametrize(("heading", "served"), [("Served", True), ("Not served", False)])
def test_query_forms(empty_db, heading, served):
    script = BLOCKS[0] + ("" if served else "SET enable_seqscan = off;\n")
    for form in forms(heading):
        script += f"EXPLAIN SELECT items.id FROM items {form} LIMIT 10;\n\\echo end of plan\n"
    *plans, _ = psql(empty_db, input=script).split("end of plan")
    assert len(plans) > 5
    for form, plan in zip(forms(heading), plans, strict=True):
        assert ("StructmatchScan" in plan) == served, form


def test_the_recipe_measures_recall(empty_db):
    def measure(setting):
        recipe = next(block for block in BLOCKS if "fifth_percentile" in block)
        return float(psql(empty_db, input=recipe.replace("0.95", setting)).split("|")[0])

    psql(empty_db, input="SELECT setseed(0);" + BLOCKS[0])
    assert measure("1") == 1
    assert measure("0.95") >= 0.94
    assert measure("0.01") < 1

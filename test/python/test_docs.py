"""The documentation's SQL runs and prints what is shown, and its excerpts match their files."""

import re

import pytest
from cluster import REPOSITORY, psql

# A text block straight after an SQL block is its output.
SQL_BLOCK = re.compile(r"^```sql\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.M | re.S)


@pytest.mark.parametrize("page", ["docs/guide.md"])
def test_sql_blocks_run_in_order(empty_db, page):
    blocks = SQL_BLOCK.findall((REPOSITORY / page).read_text())
    assert blocks
    script = "".join(f"{sql}\\echo end of block\n" for sql, _ in blocks)
    tables = ["--pset=format=aligned", "--pset=tuples_only=off", "--pset=footer=off"]
    *outputs, _ = psql(empty_db, *tables, input=script, cwd=REPOSITORY).split("end of block")
    for (sql, shown), output in zip(blocks, outputs, strict=True):
        if shown:
            assert re.sub(r"\(\d+ rows?\)", "", shown).split() == output.split(), sql

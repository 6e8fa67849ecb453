"""psycopg 3 alone: vectors are lists of floats. Connects as the PG* variables say."""

from typing import Any

import psycopg

# %b sends a list in binary, which spares Python the formatting of every float.
SEARCH = """
SELECT i.name, c.name FROM items i JOIN categories c ON c.id = i.category_id
ORDER BY structured_match(%b::vector, i.embedding, %b::vector[], %b::vector) DESC LIMIT 10
"""


def search(db: psycopg.Connection, query: Any, controls: Any, target: Any) -> list[Any]:
    return db.execute(SEARCH, [query, controls, target]).fetchall()


if __name__ == "__main__":
    embedding = [1.0, 2.0, 0.0, 3.0, 0.0, 0.0, 0.0, 0.0]
    controls = [[1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [1.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0]]
    target = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0]
    with psycopg.connect() as db:
        db.execute("INSERT INTO items VALUES (%s, %s, %s)", ["hammer", 1, embedding])
        for row in search(db, embedding, controls, target):
            print(*row, sep="|")

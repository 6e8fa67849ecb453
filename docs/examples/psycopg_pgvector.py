"""psycopg 3 with pgvector's package: vectors are numpy arrays, sent in binary."""

from typing import Any

import numpy as np
import psycopg
from pgvector.psycopg import register_vector

# In a list, %b is what asks for binary.
SEARCH = """
SELECT i.name, c.name FROM items i JOIN categories c ON c.id = i.category_id
ORDER BY structured_match(%b, i.embedding, %b, %b) DESC LIMIT 10
"""


def search(db: psycopg.Connection, query: Any, controls: Any, target: Any) -> list[Any]:
    return db.execute(SEARCH, [query, controls, target]).fetchall()


if __name__ == "__main__":
    with psycopg.connect() as db:
        register_vector(db)
        embedding = np.array([1, 2, 0, 3, 0, 0, 0, 0])
        db.execute("INSERT INTO items VALUES (%s, %s, %s)", ["hammer", 1, embedding])
        controls = [np.array([1, 0, 0, 0, 0, 0, 0, 0]), np.array([1, 0, 1, 0, 0, 0, 0, 0])]
        for row in search(db, embedding, controls, np.array([0, 0, 0, 1, 0, 0, 0, 0])):
            print(*row, sep="|")

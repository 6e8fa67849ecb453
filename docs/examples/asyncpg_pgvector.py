"""asyncpg with pgvector's package: vectors are sent in binary."""

import asyncio
from typing import Any

import asyncpg
from pgvector import Vector
from pgvector.asyncpg import register_vector

SEARCH = """
SELECT i.name, c.name FROM items i JOIN categories c ON c.id = i.category_id
ORDER BY structured_match($1, i.embedding, $2, $3) DESC LIMIT 10
"""


async def search(db: asyncpg.Connection, query: Any, controls: Any, target: Any) -> Any:
    # asyncpg would take a bare list or numpy array for one more dimension of the SQL array.
    wrapped = None if controls is None else [Vector(control) for control in controls]
    return await db.fetch(SEARCH, query, wrapped, target)


async def main() -> None:
    embedding = [1, 2, 0, 3, 0, 0, 0, 0]
    controls = [[1, 0, 0, 0, 0, 0, 0, 0], [1, 0, 1, 0, 0, 0, 0, 0]]
    db = await asyncpg.connect()
    await register_vector(db)
    await db.execute("INSERT INTO items VALUES ($1, $2, $3)", "hammer", 1, embedding)
    for row in await search(db, embedding, controls, [0, 0, 0, 1, 0, 0, 0, 0]):
        print(*row, sep="|")
    await db.close()


if __name__ == "__main__":
    asyncio.run(main())

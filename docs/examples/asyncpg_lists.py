"""asyncpg alone: vectors are lists of floats, sent as real[]."""

import asyncio
from typing import Any

import asyncpg

SEARCH = """
SELECT i.name, c.name FROM items i JOIN categories c ON c.id = i.category_id
ORDER BY structured_match($1::real[]::vector, i.embedding, $2::real[], $3::real[]::vector) DESC
LIMIT 10
"""


async def search(db: asyncpg.Connection, query: Any, controls: Any, target: Any) -> Any:
    return await db.fetch(SEARCH, query, controls, target)


async def main() -> None:
    embedding = [1, 2, 0, 3, 0, 0, 0, 0]
    controls = [[1, 0, 0, 0, 0, 0, 0, 0], [1, 0, 1, 0, 0, 0, 0, 0]]
    db = await asyncpg.connect()
    await db.execute("INSERT INTO items VALUES ($1, $2, $3::real[])", "hammer", 1, embedding)
    for row in await search(db, embedding, controls, [0, 0, 0, 1, 0, 0, 0, 0]):
        print(*row, sep="|")
    await db.close()


if __name__ == "__main__":
    asyncio.run(main())

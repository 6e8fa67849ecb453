"""SQLAlchemy alone: textual SQL, with lists of floats."""

from typing import Any

from psycopg.types.array import ListBinaryDumper
from sqlalchemy import Connection, Engine, create_engine, event, text

SEARCH = text("""
SELECT i.name, c.name FROM items i JOIN categories c ON c.id = i.category_id
ORDER BY structured_match(CAST(:query AS vector), i.embedding,
                          CAST(:controls AS vector[]), CAST(:target AS vector)) DESC LIMIT 10
""")


def binary_engine() -> Engine:
    """Return an engine that sends lists in binary, as psycopg's %b does."""
    engine = create_engine("postgresql+psycopg://")

    @event.listens_for(engine, "connect")
    def connect(connection: Any, _: Any) -> None:
        connection.adapters.register_dumper(list, ListBinaryDumper)

    return engine


def search(db: Connection, query: Any, controls: Any, target: Any) -> Any:
    return db.execute(SEARCH, {"query": query, "controls": controls, "target": target}).all()


if __name__ == "__main__":
    embedding = [1.0, 2.0, 0.0, 3.0, 0.0, 0.0, 0.0, 0.0]
    controls = [[1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [1.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0]]
    target = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0]
    with binary_engine().begin() as db:
        db.execute(text("INSERT INTO items VALUES ('hammer', 1, :e)"), {"e": embedding})
        for row in search(db, embedding, controls, target):
            print(*row, sep="|")

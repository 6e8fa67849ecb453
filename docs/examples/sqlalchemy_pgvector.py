"""SQLAlchemy's ORM, with the column type from pgvector's package."""

from typing import Any

from pgvector.sqlalchemy import VECTOR
from sqlalchemy import ARRAY, ForeignKey, cast, create_engine, func, select
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column


class Base(DeclarativeBase):
    pass


class Category(Base):
    __tablename__ = "categories"
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]


class Item(Base):
    __tablename__ = "items"
    name: Mapped[str] = mapped_column(primary_key=True)
    category_id: Mapped[int] = mapped_column(ForeignKey(Category.id))
    embedding: Mapped[Any] = mapped_column(VECTOR(8))


def search(session: Session, query: Any, controls: Any, target: Any) -> Any:
    # Without dimensions=1, a list of lists would be taken for a two-dimensional array.
    vectors = cast(controls, ARRAY(VECTOR(), dimensions=1))
    score = func.structured_match(
        cast(query, VECTOR), Item.embedding, vectors, cast(target, VECTOR)
    )
    statement = select(Item.name, Category.name).join(Category).order_by(score.desc()).limit(10)
    return session.execute(statement).all()


if __name__ == "__main__":
    embedding = [1, 2, 0, 3, 0, 0, 0, 0]
    controls = [[1, 0, 0, 0, 0, 0, 0, 0], [1, 0, 1, 0, 0, 0, 0, 0]]
    with Session(create_engine("postgresql+psycopg://")) as session, session.begin():
        session.add(Item(name="hammer", category_id=1, embedding=embedding))
        for row in search(session, embedding, controls, [0, 0, 0, 1, 0, 0, 0, 0]):
            print(*row, sep="|")

"""Through PgBouncer in transaction mode: point PGPORT at the pool."""

import psycopg
from psycopg_lists import search

if __name__ == "__main__":
    embedding = [1.0, 2.0, 0.0, 3.0, 0.0, 0.0, 0.0, 0.0]
    controls = [[1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [1.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0]]
    target = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0]
    # Before 1.21, PgBouncer does not carry prepared statements between server connections.
    with psycopg.connect(autocommit=True, prepare_threshold=None) as db:
        db.execute("INSERT INTO items VALUES ('hammer', 1, %s)", [embedding])
        with db.transaction():
            # A plain SET would stay on the server connection, for whichever client gets it next.
            db.execute("SET LOCAL structmatch.recall = 0.99")
            for row in search(db, embedding, controls, target):
                print(*row, sep="|")

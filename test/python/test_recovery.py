"""Splits that are cut short, crashes, standbys and promotion."""

import os
import signal

import lifecycle
import pytest
from cluster import value
from lifecycle import (
    check,
    create,
    frozen,
    info,
    insert,
    insertion,
    is_mid_split,
    meta,
    ordering,
    orphans,
    planned,
    ranked,
    ranking,
)
from psycopg import errors

ROWS = 1500
SETTINGS = {
    "autovacuum": "off",
    "restart_after_crash": "off",
    "wal_consistency_checking": "generic",
    "wal_keep_size": "1GB",
    "hot_standby_feedback": "on",
}
LONG_INSERT = insertion(ROWS, 10**6)


@pytest.fixture
def primary(new_cluster):
    server = new_cluster(**SETTINGS).init().start()
    with server.connect() as db:
        create(db)
        insert(db, 0, ROWS)
    return server


def assert_recovers(db):
    """After a split has failed, nothing is lost, VACUUM frees its pages, and splits go on."""
    assert is_mid_split(db)
    check(db, range(ROWS))
    db.execute("VACUUM items")
    assert orphans(db) == 0
    assert info(db, "rows") == ROWS

    version = meta(db).version
    insert(db, ROWS, ROWS, "near(i, 50, 0.1)")
    assert meta(db).version > version
    assert orphans(db) == 0
    check(db, range(2 * ROWS))


@pytest.mark.parametrize(
    ("how", "error"),
    [(signal.SIGINT, errors.QueryCanceled), (signal.SIGTERM, errors.AdminShutdown)],
    ids=["cancel", "terminate"],
)
def test_interrupted_split(db, connect, how, error):
    create(db)
    insert(db, 0, ROWS)
    # A split that is past its last check for interrupts commits.
    while not is_mid_split(db):
        writer = connect()
        with frozen(writer, LONG_INSERT, lambda: is_mid_split(db)) as outcome:
            os.kill(writer.info.backend_pid, how)
        assert isinstance(outcome.exception(), error)
    assert_recovers(db)


def test_readers_do_not_wait_for_a_split(db, connect):
    create(db)
    insert(db, 0, ROWS)
    writer = connect()

    def read_in_mid_split():
        return is_mid_split(db) and check(db, range(ROWS)) is None

    with frozen(writer, LONG_INSERT, read_in_mid_split):
        os.kill(writer.info.backend_pid, signal.SIGINT)


def test_full_disk(new_cluster):
    """A limit on the size of the backend's files stands in for the disk."""
    server = new_cluster(synchronous_commit="off", **SETTINGS).init().start()
    with server.connect() as db:
        # With no vectors in the table and no WAL, the index is the file that reaches the limit.
        db.execute(lifecycle.SCHEMA)
        db.execute("""CREATE UNLOGGED TABLE ids (id bigint) WITH (autovacuum_enabled = off);
                      CREATE INDEX items_e ON ids USING structmatch (near(id, id % 20));
                      CREATE VIEW items AS SELECT id, near(id, id % 20) e FROM ids""")
        db.execute(f"INSERT INTO ids SELECT generate_series(0, {ROWS - 1})")

        while not is_mid_split(db):
            with server.connect() as writer:
                limit = info(db, "size") + 3 * 8192
                server.run("prlimit", f"--pid={writer.info.backend_pid}", f"--fsize={limit}")
                with pytest.raises(errors.Error, match="could not extend file"):
                    writer.execute(f"INSERT INTO ids SELECT generate_series({ROWS}, 1000000)")
                assert value(writer, "SELECT count(*) FROM ids") == ROWS

        check(db, range(ROWS))
        db.execute("VACUUM ids")
        assert (orphans(db), info(db, "rows")) == (0, ROWS)
        db.execute(f"INSERT INTO ids SELECT generate_series({ROWS}, {2 * ROWS - 1})")
        check(db, range(2 * ROWS))


def test_crash_in_a_split(primary):
    with primary.connect() as db, primary.connect() as writer:

        def flushed_in_mid_split():
            return is_mid_split(db) and db.execute("SELECT pg_logical_emit_message(true, '', '')")

        with frozen(writer, LONG_INSERT, flushed_in_mid_split):
            lifecycle.kill(primary)
    with primary.start().connect() as db:
        assert_recovers(db)


@pytest.mark.parametrize("wal_level", ["minimal", "replica"])
def test_crash_after_build_and_vacuum(new_cluster, wal_level):
    server = new_cluster(wal_level=wal_level, max_wal_senders=0, **SETTINGS).init().start()
    with server.connect() as db:
        create(db, index=False)
        insert(db, 0, 2 * ROWS)
        db.execute(lifecycle.INDEX)
        size = info(db, "size")
        db.execute("DELETE FROM items WHERE id >= 500")
        db.execute("VACUUM items")
        assert info(db, "size") < size / 2
        insert(db, 500, 500)
    with server.crash().start().connect() as db:
        check(db, range(1000))
        insert(db, 1000, 1000)
        check(db, range(2000))


def test_unlogged_table(new_cluster):
    """It survives a clean stop, and is empty but usable after a crash or a promotion."""
    server = new_cluster(**SETTINGS).init().start()
    standby = new_cluster(**SETTINGS).follow(server).start()
    with server.connect() as db:
        create(db, "UNLOGGED")
        insert(db, 0, 500)
    standby.catch_up(server)
    with server.stop().start().connect() as db:
        check(db, range(500))
    server.crash().start()
    standby.run("pg_ctl", "promote", "-D", standby.data)

    for each in (server, standby):
        with each.connect() as db:
            check(db, [])
            insert(db, 0, 500)
            check(db, range(500))


def test_standby_and_promotion(primary, new_cluster):
    standby = new_cluster(**SETTINGS).follow(primary).start()
    score = ordering(-1, 3)
    query = ranking(score, "ALL")
    with primary.connect() as db, standby.connect() as reader, primary.connect() as writer:
        # A cursor on the standby outlives every chain that it began with.
        expected = ranked(reader, score, indexed=False)
        with planned(reader, query):
            reader.execute(f"DECLARE c CURSOR FOR {query}")
            rows = reader.execute("FETCH 5 FROM c").fetchall()
            insert(db, ROWS, 2 * ROWS)
            standby.catch_up(primary)
            rows += reader.execute("FETCH ALL FROM c").fetchall()
        assert rows == expected

        size = info(db, "size")
        db.execute(f"DELETE FROM items WHERE id >= {ROWS}")
        standby.catch_up(primary)
        check(reader, range(ROWS))
        reader.close()
        standby.stop()
        db.execute("VACUUM items")
        assert info(db, "size") < size

        def shipped_in_mid_split():
            return is_mid_split(db) and standby.catch_up(primary) is None

        standby.start()
        with frozen(writer, LONG_INSERT, shipped_in_mid_split):
            lifecycle.kill(primary)

    with standby.connect() as db:
        check(db, range(ROWS))
        db.execute("SELECT pg_promote()")
        assert_recovers(db)


def test_standby_paused_all_through_a_split(primary, new_cluster):
    standby = new_cluster(**SETTINGS).follow(primary)
    position = "SELECT (pg_current_wal_insert_lsn() - '0/0')::bigint"
    with primary.connect() as db:
        version, rows = meta(db).version, ROWS - 1
        while meta(db).version == version:
            rows += 1
            start = value(db, position)
            insert(db, rows, 1)
        end = value(db, position)
        insert(db, rows + 1, 1)

    states = set()
    stops = int(os.environ.get("STRESS_PAUSES", "6"))
    for stop in range(stops):
        lsn = start + (end - start - 100) * (stop + 1) // (stops + 1)
        standby.settings["recovery_target_lsn"] = f"{lsn >> 32:X}/{lsn & 0xFFFFFFFF:X}"
        standby.start().wait_for("SELECT pg_get_wal_replay_pause_state() = 'paused'")
        with standby.connect() as db:
            check(db, range(rows))
            states.add(meta(db).interrupted)
        standby.stop()
    assert True in states

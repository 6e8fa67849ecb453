"""Dumps, upgrades and logical replication keep every value, and the index works afterwards."""

import pytest
from cluster import address, psql, run
from sample import check_sample, load_sample


@pytest.mark.parametrize("form", ["plain", "custom"])
def test_dump_and_restore(form, flavour, new_db, tmp_path):
    source, target = new_db(), new_db()
    load_sample(source, flavour)
    dump = tmp_path / "dump"
    run("pg_dump", "--format", form, "--file", dump, address(source))
    if form == "plain":
        psql(target, "-f", dump)
    else:
        run("pg_restore", "--exit-on-error", "--jobs=2", "--dbname", address(target), dump)
    check_sample(target)


def test_change_of_schema(empty_db):
    load_sample(empty_db)
    empty_db.execute("""
        CREATE SCHEMA "other schema";
        ALTER EXTENSION structmatch SET SCHEMA "other schema";
        DROP SCHEMA ext;
        ALTER SCHEMA "other schema" RENAME TO ext""")
    check_sample(empty_db)


def test_upgrade_from_the_oldest_version(new_cluster, upgraded, oldest_bindir):
    if oldest_bindir is None:
        pytest.skip("this is the oldest version")
    old = new_cluster(oldest_bindir).init().start()
    with old.connect() as connection:
        load_sample(connection)
    with upgraded(old.stop()).start().connect() as connection:
        check_sample(connection)


@pytest.mark.parametrize("binary", [False, True])
def test_logical_replication(binary, new_cluster):
    publisher = new_cluster(wal_level="logical").init().start()
    subscriber = new_cluster().init().start()
    with publisher.connect() as source, subscriber.connect() as target:
        load_sample(source)
        psql(target, input=run("pg_dump", "--schema-only", address(source)))

        # Some rows arrive with the first copy, and the others as changes.
        source.execute("""
            CREATE TEMP TABLE later AS SELECT id, e FROM items WHERE id % 4 = 0;
            CREATE TEMP TABLE later_directions AS TABLE directions;
            DELETE FROM items WHERE id % 8 = 0;
            UPDATE items SET e = sample_vector(id + 1, 12) WHERE id % 8 = 4;
            DELETE FROM directions;
            INSERT INTO items VALUES (9000, sample_vector(5004, 12));
            CREATE PUBLICATION everything FOR ALL TABLES""")
        target.execute(f"""
            CREATE SUBSCRIPTION everything CONNECTION 'host={publisher.host} user=postgres'
            PUBLICATION everything WITH (binary = {binary})""")
        subscriber.wait_for("SELECT bool_and(srsubstate IN ('s', 'r')) FROM pg_subscription_rel")
        source.execute("""
            INSERT INTO items TABLE later ON CONFLICT (id) DO UPDATE SET e = excluded.e;
            INSERT INTO directions TABLE later_directions;
            DELETE FROM items WHERE id = 9000""")
        subscriber.wait_for("SELECT count(*) = 0 FROM items WHERE id = 9000")

        target.execute("REFRESH MATERIALIZED VIEW kept_best")
        check_sample(target)

"""What each release stored must still open.  test/frozen/freeze adds a release."""

import pytest
from cluster import HARNESS, psql, run, value
from sample import FROZEN, check_sample

pytestmark = pytest.mark.parametrize(
    "release", sorted(path.parent for path in FROZEN.glob("*/dump.sql")), ids=lambda path: path.name
)


def test_dump(release, empty_db):
    psql(empty_db, "-f", release / "dump.sql")
    check_sample(empty_db)


def test_data_directory(release, new_cluster, upgraded, oldest_bindir):
    cluster = new_cluster(oldest_bindir).create()
    with (release / "data.tar.xz").open("rb") as archive:
        run(HARNESS / "as-server", "tar", "-xJ", "-C", cluster.directory, stdin=archive)
    with upgraded(cluster).start().connect() as connection:
        # A smaller sample would leave part of the format out.
        assert (
            value(connection, "SELECT partitions FROM ext.structmatch_index_info('items_grown')")
            > 1
        )
        assert value(connection, "SELECT axes FROM ext.structmatch_index_info('items_built')") > 0
        check_sample(connection)

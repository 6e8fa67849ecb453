"""A library built here runs on a CPU without AVX, reads what this CPU wrote, and ranks the same."""

import platform
import shutil

import psycopg
import pytest
from cluster import value
from sample import check_sample, load_sample

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="emulates an old x86-64")


def test_server_on_a_core_2(new_cluster, scratch, empty_db):
    if empty_db.info.server_version < 160000:
        pytest.skip("PostgreSQL 15 forks in signal handlers, whose stack qemu-user 7.2 misaligns")

    scripts = {
        "postgres": f"qemu-x86_64 -cpu core2duo {shutil.which('postgres')}",
        "pg_ctl": f"{shutil.which('pg_ctl')} -p {scratch}/postgres",
    }
    for name, command in scripts.items():
        (scratch / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (scratch / name).chmod(0o755)

    cluster = new_cluster(jit="off").init().start()
    with cluster.connect() as connection:
        load_sample(connection)
    cluster.stop().use_programs_of(scratch)

    with cluster.start().connect() as connection:
        check_sample(connection)
        connection.execute("REINDEX TABLE public.items")
        check_sample(connection)
        assert value(connection, "SHOW structmatch.kernel") == "portable"
        with pytest.raises(psycopg.errors.InvalidParameterValue, match="cannot run that kernel"):
            connection.execute("SET structmatch.kernel = avx2")

    # And the reverse: this CPU reads the index that the old one built.
    cluster.stop().use_programs_of(None)
    with cluster.start().connect() as connection:
        check_sample(connection)

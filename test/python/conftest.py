"""Fixtures for every suite.  Run the suites with test/harness/pytest."""

import contextlib
import itertools
import os
import tempfile
from pathlib import Path

import psycopg
import pytest
from cluster import Cluster

_numbers = itertools.count()


def pytest_sessionstart():
    if "STRUCTMATCH_TEST_SERVER" not in os.environ:
        pytest.exit("these tests need a throwaway server: run test/harness/pytest")


@contextlib.contextmanager
def _database(*extensions):
    name = f"test_{os.getpid()}_{next(_numbers)}"
    with psycopg.connect(autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        try:
            with psycopg.connect(dbname=name, autocommit=True) as connection:
                for extension in extensions:
                    connection.execute(f"CREATE EXTENSION {extension}")
                yield connection
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def db():
    """An autocommit connection to a new database that has the extension."""
    with _database("structmatch") as connection:
        yield connection


@pytest.fixture(scope="module")
def module_db():
    """The same, shared by a module's tests."""
    with _database("structmatch") as connection:
        yield connection


@pytest.fixture
def empty_db():
    """An autocommit connection to a new database with no extension."""
    with _database() as connection:
        yield connection


@pytest.fixture
def connect(db):
    """Opens further autocommit connections to db's database, and closes them afterwards."""
    with contextlib.ExitStack() as stack:
        yield lambda **options: stack.enter_context(
            psycopg.connect(**{"dbname": db.info.dbname, "autocommit": True, **options})
        )


@pytest.fixture
def scratch():
    """A temporary directory that, unlike tmp_path, the server's user can enter."""
    with tempfile.TemporaryDirectory(prefix="structmatch.") as directory:
        Path(directory).chmod(0o755)
        yield Path(directory)


@pytest.fixture
def new_cluster(scratch):
    """Makes a Cluster, as in new_cluster(wal_level="logical").init().start(), and stops it."""
    with contextlib.ExitStack() as stack:

        def make(bindir=None, **settings):
            cluster = Cluster(scratch / str(next(_numbers)), bindir, settings)
            stack.callback(cluster.crash)
            return cluster

        yield make

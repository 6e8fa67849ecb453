"""What the programs in docs/examples need around them.  The driver benchmark uses this too."""

import contextlib
import fcntl
import os
import secrets
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from cluster import HARNESS, REPOSITORY, Cluster, run

from bench.cache import CACHE

EXAMPLES = REPOSITORY / "docs" / "examples"

# Server settings under which the log shows the plan of whatever a client ran.
LOG_PLANS = {"session_preload_libraries": "auto_explain", "auto_explain.log_min_duration": 0}


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _node_modules():
    """Debian's node-pg, unpacked: it cannot be installed beside a Node.js that is not Debian's."""
    directory = CACHE / "node-pg"
    with (CACHE / "node-pg.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not directory.exists():
            with tempfile.TemporaryDirectory(dir=CACHE) as download:
                run("apt-get", "download", "node-pg", "node-split2", "node-xtend", cwd=download)
                for package in list(Path(download).iterdir()):
                    run("dpkg-deb", "--extract", package, f"{download}/files")
                Path(download, "files/usr/share/nodejs").rename(directory)
    return directory


@contextlib.contextmanager
def _pgbouncer(cluster, password):
    port = _free_port()
    settings = (EXAMPLES / "pgbouncer.ini").read_text()
    settings = settings.replace("=5432", f"={cluster.port}").replace("= 6432", f"= {port}")
    for name, text in ("pgbouncer.ini", settings), ("userlist.txt", f'"postgres" "{password}"'):
        (cluster.directory / name).write_text(text)
        (cluster.directory / name).chmod(0o644)
    command = [HARNESS / "as-server", "/usr/sbin/pgbouncer", "--quiet", "pgbouncer.ini"]
    with subprocess.Popen(command, cwd=cluster.directory) as pool:
        try:
            while subprocess.call(["pg_isready", "-qh127.0.0.1", f"-p{port}"]):
                assert pool.poll() is None, "pgbouncer did not start"
                time.sleep(0.05)
            yield port
        finally:
            pool.terminate()


@contextlib.contextmanager
def services(**settings):
    """Yields a server, and an environment in which clients find it and their drivers.

    JDBC cannot use a socket file, so this server listens on loopback, with a random password.
    POOL_PORT is that of a PgBouncer in front of it.
    """
    password = secrets.token_hex()
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="structmatch.")))
        scratch.chmod(0o755)
        cluster = Cluster(scratch / "server", settings=settings)
        cluster.port = _free_port()
        cluster.settings.update(listen_addresses="127.0.0.1", port=cluster.port)
        stack.callback(cluster.crash)
        with cluster.init("--auth-host=scram-sha-256").start().connect() as admin:
            admin.execute(f"ALTER ROLE postgres PASSWORD '{password}'")
        yield (
            cluster,
            {
                **os.environ,
                "PGHOST": "127.0.0.1",
                "PGPORT": str(cluster.port),
                "PGPASSWORD": password,
                "POOL_PORT": str(stack.enter_context(_pgbouncer(cluster, password))),
                "NODE_PATH": str(_node_modules()),
                "CLASSPATH": "/usr/share/java/postgresql.jar",
            },
        )

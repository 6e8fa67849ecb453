"""Runs the benchmarks on the server that the PG* variables name. Start it with `make bench`."""

import argparse
import os
import shutil
import subprocess
import sys
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import groupby
from pathlib import Path
from time import monotonic
from types import ModuleType

from bench import datasets, page, plot, report
from bench.database import Databases, server
from bench.progress import announce
from bench.results import Results, Step
from bench.suites import (
    Context,
    approximate,
    churn,
    curve,
    index,
    operations,
    recall,
    scan,
    variants,
    writes,
)

REPOSITORY = Path(__file__).resolve().parent.parent

# Both in order of importance, for the sake of a run that is cut short.
SUITES: dict[str, ModuleType] = {
    module.__name__.rpartition(".")[2]: module
    for module in (scan, index, approximate, recall, writes, variants, curve, operations, churn)
}
SETS = (*datasets.SETS, "random")

QUICK_SETS = ("minilm", "random")
VALUES = {"quick": 384_000, "full": 32_000_000}


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    add = parser.add_argument
    add("--size", choices=tuple(VALUES), default="quick")
    add("--suites", nargs="*", choices=tuple(SUITES), help="all by default")
    add("--sets", nargs="*", choices=SETS, help=f"all by default; {QUICK_SETS} at the quick size")
    add("--keep", action="store_true", help="reuse pgvector's databases, and leave them in place")
    add("--no-flavour", action="store_true", help="leave out structmatch_pgvector")
    add("--values", type=int, help="the most values in a table of the operations suite")
    add("--update", action="store_true", help="keep the last results of what is not selected")
    add(
        "--publish", action="store_true", help="measure nothing; put the last results in the manual"
    )
    return parser.parse_args()


def _describe_run(options: argparse.Namespace) -> dict[str, str]:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    git = ["git", "-C", str(REPOSITORY), "describe", "--always", "--dirty"]
    server().run("LOAD 'structmatch'")
    version = "SELECT default_version FROM pg_available_extensions WHERE name = 'vector'"
    return {
        "Command": f"`make bench SIZE={options.size}"
        + "".join(
            f" {k.upper()}='{' '.join(v)}'" for k in ("suites", "sets") if (v := vars(options)[k])
        )
        + " KEEP=1" * options.keep
        + " ARGS=--update" * options.update
        + "`",
        "Date": f"{datetime.now(UTC):%Y-%m-%d}",
        "Commit": subprocess.run(git, capture_output=True, text=True).stdout.strip(),
        "CPU": page.cpu(),
        "Kernel in use": server().value("SHOW structmatch.kernel"),
        "Memory": f"{memory:.0f} GiB; shared_buffers = {server().value('SHOW shared_buffers')}",
        "PostgreSQL": server().value("SHOW server_version"),
        "pgvector": server().value(version),
    }


def _plan(options: argparse.Namespace) -> list[Step]:
    sets = options.sets or (SETS if options.size == "full" else QUICK_SETS)
    return [
        Step(name, dataset, suite.targets(dataset))
        for dataset in SETS
        for name, suite in SUITES.items()
        if dataset in sets and dataset in suite.SETS and name in (options.suites or SUITES)
    ]


def _run(step: Step, context: Context, output: Path) -> None:
    """Run a step, saving each figure as it comes. A failure costs only the rest of the step."""
    announce(f"{step.suite} on {step.dataset}")
    start = monotonic()
    step.status = "interrupted"
    try:
        for figure in SUITES[step.suite].run(context):
            step.figures.append(figure)
            if not figure.column:
                announce(f"  {report.line(figure)}")
                context.results.save(output)
        step.status = "done"
    except Exception:
        step.status = "failed"
        traceback.print_exc()
        context.databases.reconnect()
    finally:
        step.seconds = monotonic() - start
        context.results.save(output)
    context.databases.drop_scratch()


def _measure(
    options: argparse.Namespace, results: Results, steps: list[Step], output: Path
) -> None:
    values = options.values or VALUES[options.size]
    for name, group in groupby(steps, lambda step: step.dataset):
        try:
            data = datasets.load(name, options.size)
            databases = Databases(data, flavour=not options.no_flavour, keep=options.keep)
            for step in group:
                _run(step, Context(databases, results, values), output)
            databases.close()
        except Exception:
            traceback.print_exc()


def _draw(results: Results, path: Path) -> None:
    for step in results.steps:
        if step.suite == report.PLOTTED and step.figures:
            plot.draw(step, path)


def main() -> int:
    """Measure or publish, and return the exit status."""
    options = _options()
    output = REPOSITORY / "build" / "bench" / f"{options.size}.json"
    if options.publish:
        results = Results.load(output)
        shutil.copy(output, REPOSITORY / "bench" / "results.json")
        _draw(results, REPOSITORY / "bench" / "recall.png")
        for name in ("benchmarks.md", "timings.md"):
            page.fill(page.DOCS / name, partial(report.section, results))
        return 0

    steps = _plan(options)
    if not steps:
        sys.exit("none of those suites applies to those sets")
    results = Results.load(output) if options.update else Results()
    merged = {(step.suite, step.dataset): step for step in (*results.steps, *steps)}
    results.steps = list(merged.values())
    results.runs.append(_describe_run(options))
    results.save(output)
    with suppress(KeyboardInterrupt):
        _measure(options, results, steps, output)
    results.runs[-1]["Duration"] = f"{sum(step.seconds for step in steps) / 60:.0f} minutes"
    results.save(output)
    _draw(results, output.with_suffix(".png"))
    print(report.whole(results))
    announce(f"results are in {output}")
    return any(step.status != "done" for step in steps)


sys.exit(main())

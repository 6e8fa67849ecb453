"""Measure the quality of rankings, on the server that the PG* variables name."""

import argparse
from collections.abc import Iterable
from pathlib import Path

import psycopg

from bench.quality import large, paper, plots
from bench.report import table


def _show(tables: Iterable[tuple[str, list[list[str]]]]) -> None:
    for title, (header, *rows) in tables:
        print(f"{title}\n\n{table(header, rows)}\n")


def main() -> None:
    """Print the tables of one evaluation."""
    parser = argparse.ArgumentParser(prog="python -m bench.quality", description=__doc__)
    parser.add_argument(
        "--paper",
        type=Path,
        metavar="DIRECTORY",
        help="in place of WordNet, repeat the paper from this datasets.json and published.json",
    )
    parser.add_argument(
        "--models", nargs="+", choices=paper.MODELS, default=paper.MODELS, help="with --paper"
    )
    parser.add_argument("--plots", type=Path, default=Path("docs/images"), metavar="DIRECTORY")
    options = parser.parse_args()

    with psycopg.connect(autocommit=True) as db:
        db.execute("CREATE EXTENSION IF NOT EXISTS structmatch")
        if options.paper:
            _show(paper.tables(paper.evaluate(db, options.paper, options.models)))
            return
        results = large.evaluate(db)
    _show(large.tables(results))
    options.plots.mkdir(parents=True, exist_ok=True)
    plots.map_by_method(results, options.plots / "map-by-method.png")
    plots.map_by_beta(results, options.plots / "map-by-beta.png")


if __name__ == "__main__":
    main()

"""Each side's SQL for a workload."""

import numpy as np

from bench.database import HNSW, PEERS, Database
from bench.session import Runner, Settings, Statement
from bench.workload import ALPHA, Workload, queries

OUR_INDEX = "StructmatchScan"
SEQUENTIAL = "Seq Scan on items"
MAX_EF_SEARCH = 1000


def _select(workload: Workload, order: str, source: str = "items") -> str:
    where = f" WHERE bucket < {workload.percent}" if workload.percent < 100 else ""
    return f"SELECT id FROM {source}{where} ORDER BY {order} LIMIT {workload.limit}"


def _select_by_hand(
    workload: Workload, normalised: bool, source: str = "items", *, parallel: bool = False
) -> str:
    """Return structured match over pgvector's operator, on arguments that the client prepared.

    The client has orthonormalised the controls, projected and weighted the query and the target,
    and leaves out the row's norm where it knows that to be 1.
    """
    dots = [f"(embedding <#> ${number}::vector)" for number in range(1, workload.controls + 3)]
    left = "1" if normalised else "-(embedding <#> embedding)"
    if parallel:
        left += "".join(f" - {dot} ^ 2" for dot in dots[2:])
    elif workload.controls:
        # Naming each product is up to a third faster than ^ 2, but OFFSET rules out workers.
        names = [f"d{number}" for number in range(len(dots))]
        columns = ", ".join(f"{dot} AS {name}" for dot, name in zip(dots, names, strict=True))
        if not normalised:
            columns, left = f"{columns}, {left} AS whole", "whole"
        source, dots = f"(SELECT id, {columns} FROM {source} OFFSET 0) AS products", names
        left += "".join(f" - {name} * {name}" for name in names[2:])
    return _select(workload, f"{dots[0]} / sqrt({left}) + {dots[1]}", source)


def statement(
    database: Database, workload: Workload, settings: Settings, *expect: str
) -> Statement:
    """Return the search as a user of that database's extension would write it."""
    asked = queries(database.data, workload)
    if workload.operator:
        sql = _select(workload, f"embedding {workload.operator} $1::vector")
        arguments = [[query.vector] for query in asked]
    elif database.kind in PEERS:
        parallel = "max_parallel_workers_per_gather" in settings
        sql = _select_by_hand(workload, database.data.normalised, parallel=parallel)
        arguments = [list(query.prepared) for query in asked]
    else:
        vectors = "$1::vector, embedding, $2::vector[], $3::vector"
        sql = _select(workload, f"structured_match({vectors}, {ALPHA}, {workload.beta}) DESC")
        arguments = [[query.vector, query.controls, query.target] for query in asked]
    return Statement(sql, arguments, settings, expect)


def sequential(database: Database, workload: Workload, settings: Settings | None = None) -> Runner:
    """Return the search by a sequential scan."""
    settings = {"enable_indexscan": "off", "enable_bitmapscan": "off", **(settings or {})}
    return Runner(database.session, statement(database, workload, settings, SEQUENTIAL))


def through_our_index(database: Database, workload: Workload, recall: float = 1) -> Statement:
    """Return our search. The planner is never forced; it may serve a filter as it sees fit."""
    search = f"Search: {'exact' if recall == 1 else 'approximate'}"
    expect = (OUR_INDEX, search) if workload.percent == 100 else ()
    return statement(database, workload, {"structmatch.recall": recall}, *expect)


def through_their_index(
    database: Database, workload: Workload, effort: int, candidates: int
) -> Statement:
    """Return pgvector's search with this ef_search or number of probes.

    No index of pgvector's serves structured match. The best workaround takes `candidates` rows near
    the fused vector and scores those; rows of unequal length need an inner-product index for it.
    """
    settings: dict[str, object] = {"enable_seqscan": "off", "enable_sort": "off"}
    if database.kind == HNSW:
        settings["hnsw.ef_search"] = min(effort, MAX_EF_SEARCH)
        settings["hnsw.max_scan_tuples"] = len(database.data.rows)
        settings["hnsw.scan_mem_multiplier"] = 16
    else:
        settings["ivfflat.probes"] = effort
    if workload.percent < 100 or candidates > MAX_EF_SEARCH:
        settings[f"{database.kind}.iterative_scan"] = "relaxed_order"
    if workload.operator:
        return statement(database, workload, settings, "Index Scan using items_cosine")

    data = database.data
    metric, operator = ("cosine", "<=>") if data.normalised else ("ip", "<#>")
    database.index(metric)
    nearest = (
        f"(SELECT id, embedding FROM items ORDER BY embedding {operator}"
        f" ${workload.controls + 3}::vector LIMIT {candidates}) AS nearest"
    )
    # The fused vector is exact for rows of one residual length, best taken from rows like these.
    sample = data.rows[:200].astype("f8")
    squares = (sample**2).sum(axis=1)
    arguments = []
    for query in queries(data, workload):
        residuals = squares - ((sample @ query.prepared[2:].T) ** 2).sum(axis=1)
        arguments.append([*query.prepared, query.fused(np.sqrt(residuals.mean()))])
    sql = _select_by_hand(workload, data.normalised, nearest)
    # Only the inner query must avoid a sort, and a disabled outer one changes no choice.
    return Statement(sql, arguments, settings, (f"Index Scan using items_{metric}",))


def through_filter_index(database: Database, workload: Workload, scan: str) -> Statement:
    """Return an exact search that finds the filter's rows by an index scan or a bitmap scan."""
    order = f"(embedding {workload.operator} $1::vector) + 0"
    settings = {f"enable_{name}scan": name == scan for name in ("seq", "index", "bitmap")}
    arguments = [[query.vector] for query in queries(database.data, workload)]
    return Statement(_select(workload, order), arguments, settings, ("items_bucket",))

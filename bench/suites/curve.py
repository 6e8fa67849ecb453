"""Recall against queries per second, with each index swept over its search setting."""

import math
from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean
from time import perf_counter
from typing import Any

import numpy as np

from bench import tuning
from bench.database import HNSW, IVFFLAT, STRUCTMATCH
from bench.datasets import Dataset
from bench.results import Figure, Target, single
from bench.suites import Context
from bench.workload import MAIN, Workload, queries, recall

SETS = ("minilm",)

CURVE_QUERIES = 200
ENOUGH_RECALL = 0.995
ENOUGH_SECONDS = 0.008


def targets(name: str) -> dict[str, Target]:
    """Return no bounds: these figures are plotted."""
    return {}


def run(context: Context) -> Iterator[Figure]:
    """Yield one figure for each point: its recall, and its time as the other sample."""
    databases = context.databases
    index = _faiss_index(databases.data)
    for work, full in MAIN.items():
        workload = replace(full, queries=CURVE_QUERIES)
        lines = {
            "structmatch": _sweep(tuning.ours(databases.indexed(STRUCTMATCH), workload), workload),
            "pgvector HNSW": _sweep(tuning.hnsw(databases.indexed(HNSW), workload), workload),
            "pgvector IVFFlat": _sweep(
                tuning.ivfflat(databases.indexed(IVFFLAT), workload), workload
            ),
            "FAISS fast-scan IVF, no database": _faiss_sweep(index, databases.data, workload),
        }
        for line, trials in lines.items():
            for trial in trials:
                found, time = single(trial.recall), single(trial.seconds)
                yield Figure(work, found, time, kind="value", note=str(trial.effort), column=line)
                if trial.recall > ENOUGH_RECALL or trial.seconds > ENOUGH_SECONDS:
                    break


def _sweep(method: tuning.Method, workload: Workload) -> Iterator[tuning.Trial]:
    for effort in tuning.efforts(method):
        yield tuning.attempt(method, workload, effort)


def _faiss_index(data: Dataset) -> Any:
    import faiss

    rows, dimensions = data.rows.shape
    lists = 2 * math.isqrt(rows)
    recipe = f"IVF{lists},PQ{dimensions // 2}x4fs,RFlat"
    index = faiss.index_factory(dimensions, recipe, faiss.METRIC_INNER_PRODUCT)
    index.train(data.rows[: 50 * lists])
    index.add(data.rows)
    faiss.omp_set_num_threads(1)
    return index


def _faiss_sweep(index: Any, data: Dataset, workload: Workload) -> Iterator[tuning.Trial]:
    """Search one query at a time; for structured match, as pgvector does, by the fused vector."""
    import faiss

    lists = faiss.extract_index_ivf(index)
    index.k_factor = 5 if workload.operator else 2
    count = workload.limit if workload.operator else 50
    for power in range(lists.nlist.bit_length()):
        lists.nprobe = 1 << power
        times, recalls = [], []
        for call, query in enumerate(queries(data, workload)):
            vector = (query.vector if workload.operator else query.fused(1)).astype("f4")[None]
            start = perf_counter()
            ids = index.search(vector, count)[1][0]
            if not workload.operator:
                ids = ids[np.argsort(-query.scores(data.rows[ids]))[: workload.limit]]
            times.append(perf_counter() - start)
            recalls.append(recall(data, workload, call, ids.tolist()))
        yield tuning.Trial(lists.nprobe, fmean(recalls), fmean(times))

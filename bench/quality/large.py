"""The methods compared on WordNet, with beta tuned on half of the queries."""

import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from bench.cache import Array
from bench.embedding import E5, MINILM, embed
from bench.quality import wordnet
from bench.quality.database import Connection, direction, literal, load

MODELS = (MINILM, E5)
QUERIES = 300
BETAS = (0, 0.25, 0.5, 1, 2, 4, 8)
RESAMPLES = 10_000


class Method(NamedTuple):
    """A score over a candidate c and a query q, and its beta unless that is to be tuned."""

    score: str
    beta: float | None = None


def _structured(controls: str, alpha: float = 0.5) -> str:
    return f"structured_match(q.embedding, c.embedding, {controls}, q.target, {alpha}, %(beta)s)"


CONTROL = "ARRAY[q.control]"
BASIS = "(SELECT controls FROM basis)"
COSINE = "cosine"
MOVED = "moved query"
METHODS = {
    COSINE: Method(_structured("NULL"), 0),
    "one control only": Method(_structured(CONTROL), 0),
    "label basis only": Method(_structured(BASIS), 0),
    "selection only": Method(_structured("NULL", alpha=0), 1),
    # Scaled so that beta means what it means beside alpha = 0.5.
    MOVED: Method(
        "cosine_similarity(c.embedding, (SELECT q.embedding * 0.5 + q.target * %(beta)s::float8))"
    ),
    "one control + target, default": Method(_structured(CONTROL), 0.5),
    "one control + target": Method(_structured(CONTROL)),
    "label basis + target": Method(_structured(BASIS)),
    "half label basis + target": Method(
        f"structured_match_weighted(q.embedding, c.embedding, {BASIS}, ARRAY[q.target],"
        " 0.5, ARRAY[%(beta)s::float8], strength => 0.5)"
    ),
}

MEASURES = ("MAP", "P@10", "confounded@10")
RANKING = """
SELECT judged.* FROM queries q, LATERAL (
    SELECT (ranking_quality(relevant ORDER BY rank)).average_precision,
           avg(relevant::int) FILTER (WHERE rank <= 10)::float8,
           avg(confounded::int) FILTER (WHERE rank <= 10)::float8
    FROM (SELECT c.wanted = q.wanted AS relevant, c.confounder = q.confounder AS confounded,
                 row_number() OVER (ORDER BY {score} DESC) AS rank
          FROM candidates c) ranked) judged
WHERE q.tuning = %(tuning)s ORDER BY q.id
"""
# What confounded@10 would be if the top 10 were drawn evenly from the relevant rows, and the
# share of the target that each kind of control takes with it.
CONTEXT = f"""
SELECT avg((SELECT avg((c.confounder = q.confounder)::int)::float8
            FROM candidates c WHERE c.wanted = q.wanted)),
       avg((structured_match_parts(q.target, q.target, {CONTROL})).removed),
       avg((structured_match_parts(q.target, q.target, {BASIS})).removed)
FROM queries q WHERE NOT q.tuning
"""
CONTEXT_NAMES = (
    "relevant rows that share the confounder",
    "target removed by one control",
    "target removed by the label basis",
)


def _load(db: Connection, model: str, task: wordnet.Task) -> None:
    vectors = embed(model, task.texts)

    def row(i: int) -> tuple[int, str, str, str]:
        return i, task.wanted[i], task.confounder[i], literal(vectors[i])

    columns = "id int, wanted text, confounder text, embedding vector"
    candidates = (i for i in range(len(vectors)) if not wordnet.is_held_out(i))
    load(db, "candidates", columns, map(row, candidates))
    queries = [
        (
            *row(query.sense),
            direction(db, vectors[query.wanted], vectors[query.unwanted]),
            direction(db, vectors[query.same_confounder], vectors[query.other_confounder]),
            number % 2 == 0,
        )
        for number, query in enumerate(wordnet.queries(task, QUERIES))
    ]
    load(db, "queries", f"{columns}, target vector, control vector, tuning boolean", queries)
    load(db, "basis", "controls vector[]", [])
    db.execute("INSERT INTO basis SELECT control_basis(embedding, confounder) FROM candidates")


def _judge(db: Connection, method: Method, beta: float, tuning: bool) -> Array:
    """Return a row of MEASURES for each query of one half."""
    query = RANKING.format(score=method.score)
    return np.array(db.execute(query, {"beta": beta, "tuning": tuning}, prepare=False).fetchall())


def interval(values: Array) -> list[float]:
    """Return the mean and its 95% percentile bootstrap interval."""
    means = np.random.RandomState(0).choice(values, (RESAMPLES, len(values))).mean(axis=1)
    return [float(values.mean()), *np.percentile(means, [2.5, 97.5]).tolist()]


def _experiment(db: Connection, model: str, task: wordnet.Task) -> dict[str, Any]:
    title = f"{model.rpartition('/')[2]}: {task.name}"
    _load(db, model, task)
    methods: dict[str, dict[str, Any]] = {}
    judged = {}
    for name, method in METHODS.items():
        print(f"{title}: {name}", file=sys.stderr)
        beta, sweep = method.beta, None
        if beta is None:
            sweep = [_judge(db, method, tried, tuning=True)[:, 0].mean() for tried in BETAS]
            beta = BETAS[np.argmax(sweep)]
        judged[name] = _judge(db, method, beta, tuning=False)
        intervals = dict(zip(MEASURES, map(interval, judged[name].T), strict=True))
        methods[name] = {"beta": beta, "sweep": sweep, **intervals}
    for name, figures in methods.items():
        figures["MAP less moved query's"] = interval(judged[name][:, 0] - judged[MOVED][:, 0])
    [context] = db.execute(CONTEXT)
    return {"title": title, "methods": methods, **dict(zip(CONTEXT_NAMES, context, strict=True))}


def evaluate(db: Connection) -> list[dict[str, Any]]:
    """Run every task with both models."""
    db.execute("SET temp_buffers = '128MB'; SET jit = off")
    return [_experiment(db, model, task) for model in MODELS for task in wordnet.tasks()]


def tables(results: list[dict[str, Any]]) -> Iterator[tuple[str, list[list[str]]]]:
    """Yield each table's title and rows."""
    columns = (*MEASURES, "MAP less moved query's")
    for result in results:
        rows = [["Method", "beta", *columns]]
        for name, figures in result["methods"].items():
            cells = ("{:.3f} ({:.3f}, {:.3f})".format(*figures[column]) for column in columns)
            rows.append([name, f"{figures['beta']:g}", *cells])
        yield result["title"], rows
    rows = [[result["title"], *(f"{result[n]:.2f}" for n in CONTEXT_NAMES)] for result in results]
    yield "How far the two labels overlap", [["Experiment", *CONTEXT_NAMES], *rows]

"""Interleaved timing."""

from collections.abc import Callable, Sequence
from select import select
from statistics import fmean
from time import perf_counter

from bench.results import Sample
from bench.session import Runner

# Takes the number of a call, makes it, and returns the seconds that it took.
Contender = Callable[[int], float]

# PostgreSQL settles on a prepared statement's plan at its sixth call.
WARM_UP_CALLS = 6
WARM_UP_SECONDS = 0.05
REHEARSAL_SECONDS = 2


def _block(contender: Contender, calls: range, seconds: float) -> list[float]:
    times: list[float] = []
    spent = 0.0
    for call in calls:
        times.append(contender(call))
        spent += times[-1]
        if spent > seconds:
            break
    return times


def race(
    contenders: Sequence[Contender], *, rounds: int = 5, calls: int = 100, seconds: float = 0.1
) -> list[Sample]:
    """Return each contender's mean time per call in every round.

    In a round each makes the same `calls` calls, or as many of them as fit in `seconds`. The order
    turns from round to round. The plans of those that are statements are checked at the end.
    """
    means: list[list[float]] = [[] for _ in contenders]
    for contender in contenders:
        _block(contender, range(rounds * calls, rounds * calls + WARM_UP_CALLS), WARM_UP_SECONDS)
    for turn in range(rounds):
        for place in range(len(contenders)):
            i = (turn + place) % len(contenders)
            block = range(turn * calls, (turn + 1) * calls)
            means[i].append(fmean(_block(contenders[i], block, seconds)))
    for contender in contenders:
        if isinstance(contender, Runner) and contender.statement.expect:
            contender.plan()
    return [Sample(values) for values in means]


def latencies(contender: Contender, calls: int, seconds: float = 10) -> list[float]:
    """Return the time of each call."""
    return _block(contender, range(calls), seconds)


def rehearse(runners: Sequence[Runner]) -> None:
    """Make each call once, so that every backend has met the pages that it will read."""
    for runner in runners:
        latencies(runner, len(runner.statement.arguments), REHEARSAL_SECONDS)


def concurrently(clients: Sequence[Runner], calls: range, seconds: float = 1) -> float:
    """Share calls among clients that run at once, and return the calls made per second.

    One thread serves them all. Several would spend longer on Python's lock than a short call takes.
    """
    waiting = {client.session.connection.fileno(): client for client in clients}
    remaining, made = iter(calls), 0
    start = perf_counter()
    for client in clients:
        client.send(next(remaining))
    while waiting:
        for socket in select(waiting, (), ())[0]:
            waiting[socket].receive()
            made += 1
            if perf_counter() - start < seconds and (call := next(remaining, None)) is not None:
                waiting[socket].send(call)
            else:
                del waiting[socket]
    return made / (perf_counter() - start)

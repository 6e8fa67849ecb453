"""The plot of recall against queries per second."""

from pathlib import Path

from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import StrMethodFormatter

from bench.results import Step

LEAST_RECALL = 0.7


def draw(step: Step, path: Path) -> None:
    """Draw the curve suite's points, with a panel for each work."""
    panels: dict[str, dict[str, list[tuple[float, float]]]] = {}
    for figure in step.figures:
        if figure.other:
            point = (figure.ours.median, 1 / figure.other.median)
            panels.setdefault(figure.work, {}).setdefault(figure.column, []).append(point)

    canvas = Canvas(figsize=(10, 4.2), layout="constrained")
    all_axes = canvas.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (work, lines) in zip(all_axes, panels.items(), strict=True):
        for (line, points), marker in zip(lines.items(), "os^d", strict=False):
            axes.plot(*zip(*points, strict=True), marker=marker, markersize=4, label=line)
        axes.set(title=f"{step.dataset}: {work}", xlabel="recall of the top 10", yscale="log")
        axes.set_xlim(LEAST_RECALL, 1.005)
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.grid(which="both", alpha=0.25)
    all_axes[0].set_ylabel("queries per second, one client")
    legend = all_axes[0].get_legend_handles_labels()
    canvas.legend(*legend, loc="outside lower center", ncols=4, frameon=False)
    canvas.savefig(path, dpi=110)

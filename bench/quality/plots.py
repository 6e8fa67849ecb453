"""Plots of the WordNet evaluation."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bench.quality.large import BETAS, METHODS

COLOURS = {name: f"C{i}" for i, name in enumerate(n for n in METHODS if METHODS[n].beta is None)}
UNTUNED = "0.65"


def _panels(results: list[dict[str, Any]]) -> tuple[Figure, Any]:
    figure = Figure(figsize=(12, 6), layout="constrained")
    panels = figure.subplots(2, 3, sharex=True, sharey=True)
    for panel, result in zip(panels.flat, results, strict=True):
        panel.set_title(result["title"], fontsize="medium")
        panel.spines[["top", "right"]].set_visible(False)
    return figure, panels.flat


def map_by_method(results: list[dict[str, Any]], path: Path) -> None:
    """Draw each method's MAP on the reported half."""
    figure, panels = _panels(results)
    for panel, result in zip(panels, results, strict=True):
        mean, low, high = np.transpose([result["methods"][name]["MAP"] for name in METHODS])
        colours = [COLOURS.get(name, UNTUNED) for name in METHODS]
        panel.barh(list(METHODS), mean, xerr=[mean - low, high - mean], color=colours)
        panel.yaxis.set_inverted(True)
    figure.supxlabel("MAP with its 95% interval; colour marks a tuned beta", fontsize="medium")
    figure.savefig(path)


def map_by_beta(results: list[dict[str, Any]], path: Path) -> None:
    """Draw MAP against beta on the tuning half."""
    figure, panels = _panels(results)
    for panel, result in zip(panels, results, strict=True):
        for name, colour in COLOURS.items():
            sweep = result["methods"][name]["sweep"]
            panel.plot([f"{beta:g}" for beta in BETAS], sweep, "o-", color=colour, label=name)
        panel.grid(axis="y", color="0.9")
    panel.set_ylim(bottom=0)
    figure.legend(handles=panel.lines, loc="outside upper center", ncols=4, frameon=False)
    figure.supxlabel("beta, with alpha = 0.5; at 0 there is no target", fontsize="medium")
    figure.supylabel("MAP on the tuning half", fontsize="medium")
    figure.savefig(path)

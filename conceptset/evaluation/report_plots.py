"""The report's plots, as SVG to put inline."""

import io
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

SHOWN_FEATURES = 15
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,
}


def plots(result: dict[str, Any], scope: str) -> dict[str, str]:
    """Each plot by its caption. `scope` keeps the SVG ids of one section from another's."""
    drawn = {}
    for caption, draw, values in (
        ("Precision and recall", _precision_recall, result["precision_recall"]),
        ("Calibration of conceptset", _calibration, result["calibration"]),
        ("Features that conceptset relies on most", _importance, result["importance"]),
    ):
        if values:
            with matplotlib.rc_context(_STYLE | {"svg.hashsalt": scope + caption}):
                figure = Figure(figsize=(4.2, 3.6), layout="constrained")
                draw(figure.subplots(), values)
                drawn[caption] = _svg(figure)
    return drawn


def _precision_recall(axes: Axes, curves: dict[str, dict[str, list[float]]]) -> None:
    for name, curve in curves.items():
        ours = name == "conceptset"
        width, layer = (2.2, 3) if ours else (1, 2)
        axes.plot(curve["recall"], curve["precision"], label=name, linewidth=width, zorder=layer)
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1))
    axes.legend(fontsize=8, frameon=False)


def _calibration(axes: Axes, bins: list[dict[str, float]]) -> None:
    axes.plot([0, 1], [0, 1], color="0.6", linestyle="--", linewidth=1)
    axes.plot([each["probability"] for each in bins], [each["observed"] for each in bins], "o-")
    axes.set(xlabel="Probability given", ylabel="Share that was right")


def _importance(axes: Axes, shares: dict[str, float]) -> None:
    names = sorted(shares, key=shares.__getitem__)[-SHOWN_FEATURES:]
    axes.barh(names, [shares[name] for name in names])
    axes.set(xlabel="Share of importance")


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
    )
    return "<svg" + text.getvalue().partition("<svg")[2]

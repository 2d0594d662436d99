"""Shows the results of the published experiments beside the published figures."""

import io
from typing import Any

import numpy as np

from conceptset.replication.variable_pairs.experiments import PAIRS_A_ROUND

#: The F that "Exploring Label Dependency in Active Learning for Phenotype Mapping" reports.
PUBLISHED = {
    "by pair: string similarity": 0.118,
    "by pair: weighted Jaccard": 0.625,
    "by pair: with dictionary": 0.734,
    "by pair: with transitivity": 0.713,
    "by pair: with both": 0.805,
    "by variable: without dictionary": 0.550,
    "by variable: with dictionary": 0.575,
    "labelled-unlabelled: no SurePairs": 0.632,
    "labelled-unlabelled: SurePairs by GM": 0.706,
    "labelled-unlabelled: SurePairs by MP": 0.729,
    "labelled-unlabelled: as many by H alone": 0.44,
}


def summary(results: dict[str, Any]) -> str:
    lines = [
        f"{results['variables']:,} variables in {results['classes']} classes",
        "",
        f"{'':42}{'precision':>10}{'recall':>10}{'F':>10}{'published':>10}",
    ]
    for name, scores in results["experiments"].items():
        figures = [*scores.values(), *([PUBLISHED[name]] if name in PUBLISHED else [])]
        lines.append(f"{name:42}" + "".join(f"{figure:10.3f}" for figure in figures))
    lines.append("")
    for name, audit in results["sure_pairs"].items():
        lines.append(
            f"{name}: {audit['right']:,} of {audit['pairs']:,} right; "
            f"of the matches, {audit['matches_right']:,} of {audit['matches']:,}"
        )
    lines += ["", f"F after each round of {PAIRS_A_ROUND} answers, by the order of the queue"]
    for order, values in results["curves"].items():
        lines.append(f"{order:12}" + "".join(f"{value:7.3f}" for value in values))
    return "\n".join(lines)


def plot(curves: dict[str, list[float]]) -> bytes:
    """As SVG."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5.5, 3.6), layout="constrained")
    axes = figure.subplots()
    for order, values in curves.items():
        axes.plot(PAIRS_A_ROUND * np.arange(len(values)), values, marker=".", label=order)
    axes.set(xlabel="Pairs answered", ylabel="F on held-out pairs")
    axes.legend(title="Order of the queue", frameon=False)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()

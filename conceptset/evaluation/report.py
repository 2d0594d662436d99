"""What an evaluation report says, as sections that the terminal and the page both show."""

from dataclasses import dataclass, field
from typing import Any

from conceptset.evaluation.metrics import EASY_F1

PROPOSAL_METRICS = {
    "f1": "F1",
    "f1_easy": "F1, easy",
    "f1_hard": "F1, hard",
    "beyond_map": "MAP beyond",
    "beyond_r20": "Recall@20 beyond",
    "calibration": "Calibration error",
}
PAIR_METRICS = {
    "auroc": "AUROC",
    "auprc": "AUPRC",
    "max_f1": "Maximum F1",
    "precision_at_k": "Precision@k",
}
TASKS = {
    "grow": "From one seed",
    "name": "From the name alone",
    "complete": "From half of the set",
    "grow, intact sets": "From one seed, on sets that this vocabulary covers whole",
}
NEGATIVES = {"members": "among the sets' members", "vocabulary": "from the whole vocabulary"}
NO_FIGURE = "-"


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: list[list[str]]
    #: A detail is folded away on the page, and left off the terminal.
    detail: bool = False


@dataclass(frozen=True)
class Section:
    title: str
    paragraphs: list[str]
    tables: list[Table] = field(default_factory=list)
    #: The part of the evaluation that holds `precision_recall`, `calibration` and `importance`.
    plotted: dict[str, Any] | None = None


def sections(evaluation: dict[str, Any]) -> list[Section]:
    found = []
    if "proposals" in evaluation:
        found.append(_proposals(evaluation["proposals"]))
    if "assistant" in evaluation:
        found.append(_assistant(evaluation["assistant"]))
    if study := evaluation.get("pairs"):
        found.append(_study(study))
        found += [_experiment(each, study["repeats"]) for each in study["experiments"]]
    return found


def _assistant(result: dict[str, Any]) -> Section:
    told = (
        f"{result['model']} was asked about {result['sets']:,} library sets, in two ways each. "
        f"It failed on {result['failed']:,} of the queries, which count as built in. Our own model "
        "saw none of those sets. Brackets hold 95% intervals."
    )
    if result["median_tokens"]:
        told += f" A query took {result['median_tokens']:,.0f} tokens at the median."
    rows = [
        [TASKS[task], *map(_interval, found.values())] for task, found in result["tasks"].items()
    ]
    return Section(
        "The assistant", [told], [Table("F1", ["Task", "Built in", "Assisted", "Gain"], rows)]
    )


def _proposals(result: dict[str, Any]) -> Section:
    if "skipped" in result:
        return Section("Proposals", [f"Not run. {result['skipped']}"])
    paragraphs = [
        f"{result['sets']:,} library sets in {result['families']:,} families, cross-validated in "
        f"{result['folds']} folds: no model saw the family that it is scored on. Brackets hold 95% "
        f"intervals. A query is hard if the descendants alone score an F1 under {EASY_F1}, and "
        '"beyond" scores the ranking of concepts outside those descendants.'
    ]
    tables = []
    for name, task in result["tasks"].items():
        if task["f1_hard_gain"]:
            gain = _interval(task["f1_hard_gain"])
            paragraphs.append(f"{TASKS[name]}, hard queries' F1 gains {gain} over descendants.")
        rows = [
            [method, *(_interval(figures.get(metric)) for metric in PROPOSAL_METRICS)]
            for method, figures in task["methods"].items()
        ]
        title = f"{TASKS[name]}: {task['queries']:,} queries, {task['hard']:,} hard"
        tables.append(Table(title, ["Method", *PROPOSAL_METRICS.values()], rows))
    if review := result["review"]:
        rows = [[order, *map(_interval, figures.values())] for order, figures in review.items()]
        columns = ["Order of questions", *map(str.capitalize, next(iter(review.values())))]
        tables.append(Table("F1 of hard one-seed queries as questions are answered", columns, rows))
    coverage = [
        [each["name"], *(f"{each[count]:,}" for count in ("items", "known_items", "members"))]
        for each in result["coverage"]
    ]
    columns = ["Set", "Items", "Items in this vocabulary", "Concepts"]
    tables.append(Table("How much of each set this vocabulary covers", columns, coverage, True))
    return Section("Proposals", paragraphs, tables, result)


def _study(study: dict[str, Any]) -> Section:
    paragraphs = [
        f"Does one set hold both of two concepts? {study['sets']:,} sets give "
        f"{study['positives']:,} such pairs among {study['concepts']:,} concepts. Figures are the "
        f"mean ± standard deviation of {study['repeats']} repeats, on balanced test pairs; k is "
        "half the test positives.",
        study["note"],
    ]
    if study["concept_share"] < 1:
        paragraphs.append(
            f"The library has too many pairs to list, so a random {study['concept_share']:.2%} of "
            "the concepts were studied."
        )
    return Section("Pair study", paragraphs)


def _experiment(result: dict[str, Any], repeats: int) -> Section:
    title = (
        f"{result['hold_out'].capitalize()} hold-out, negatives {NEGATIVES[result['negatives']]}"
    )
    if "skipped" in result:
        return Section(title, [f"Not run. {result['skipped']}"])
    wins = ", ".join(f"{PAIR_METRICS[metric]} {count}" for metric, count in result["wins"].items())
    paragraph = (
        f"{result['training_pairs']:,} sampled pairs to train on, {result['test_pairs']:,} to test "
        f"on. Splits, of {repeats}, on which conceptset beats all seven other models: {wins}."
    )
    models = _spread_rows(result["models"])
    if published := result["published"]:
        models.append(["published (other data)", *(f"{published[m]:.3f}" for m in PAIR_METRICS)])
    tables = [
        Table("Models", ["Model", *PAIR_METRICS.values()], models),
        Table(
            "Feature groups under L1 regression",
            ["Groups", *PAIR_METRICS.values()],
            _spread_rows(result["groups"]),
        ),
        _coefficients(result["coefficients"]),
    ]
    return Section(title, [paragraph], tables, result)


def _coefficients(by_groups: dict[str, dict[str, float]]) -> Table:
    features = max(by_groups.values(), key=len)
    initials = ["".join(group[0] for group in choice.upper().split(" + ")) for choice in by_groups]
    rows = [
        [feature, *(f"{own[feature]:.2f}" if feature in own else "" for own in by_groups.values())]
        for feature in features
    ]
    title = "Coefficients of standardised features (Lexical, Co-occurrence, Embedding, Semantic)"
    return Table(title, ["Feature", *initials], rows, detail=True)


def _spread_rows(by_name: dict[str, Any]) -> list[list[str]]:
    return [
        [name, *("{mean:.3f} ± {deviation:.3f}".format(**own[metric]) for metric in PAIR_METRICS)]
        for name, own in by_name.items()
    ]


def _interval(figure: dict[str, float] | None) -> str:
    return "{mean:.3f} [{low:.3f}, {high:.3f}]".format(**figure) if figure else NO_FIGURE

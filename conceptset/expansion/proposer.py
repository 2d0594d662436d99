"""From a query to a proposal."""

from collections.abc import Iterator

from conceptset.active.stakes import best_questions
from conceptset.arrays import Rows
from conceptset.expansion.judge import Judge, Judgement
from conceptset.expansion.questions import worth_asking
from conceptset.expansion.ranking import rank
from conceptset.expansion.request import read_request
from conceptset.expansion.schema import CutSummary, Proposal, Query
from conceptset.formats.atlas import expression_json
from conceptset.formats.imported import some
from conceptset.model.brief import Brief
from conceptset.model.related import Related
from conceptset.store.snapshot import Snapshot
from conceptset.vocabulary.shortest import shortest_expression

MAX_QUESTIONS = 20
NAMED_SEEDS = 2
#: Review is no longer worth it when the best question's value is under this.
SETTLED_BELOW = 0.01


class Proposer:
    """Answers queries from one snapshot. Threads may share it."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._judge = Judge(snapshot.evidence, snapshot.folder / "model")
        self._related = Related(snapshot.vocabulary, snapshot.folder / "model" / "related")

    def propose(self, query: Query) -> Proposal:
        snapshot, vocabulary = self._snapshot, self._snapshot.vocabulary
        request = read_request(snapshot, query)
        judged = self._judge.judge(request)
        candidates, decision = judged.case.candidates, judged.decision
        chosen, members = decision.chosen[query.cut], decision.sets[query.cut]
        values = worth_asking(decision, query.cut)
        questions = best_questions(values, decision.is_open, MAX_QUESTIONS)
        ranked = rank(snapshot.evidence, self._judge.model.memory, judged, chosen, questions)
        return Proposal.model_construct(
            id=query.id,
            name=request.name or _name_after_seeds(judged.case.brief),
            seeds=vocabulary.ids[request.seeds].tolist(),
            members=vocabulary.ids[members].tolist(),
            ranking=[(candidate.concept_id, candidate.probability) for candidate in ranked],
            candidates=ranked,
            expression=expression_json(vocabulary, shortest_expression(vocabulary, members)),
            questions=vocabulary.ids[candidates.rows[questions]].tolist(),
            settled=bool(values[questions].max(initial=0) < SETTLED_BELOW),
            cut=query.cut,
            cuts={
                cut: CutSummary(concepts=len(rows), records=snapshot.total_records(rows) or 0)
                for cut, rows in decision.sets.items()
            },
            calibrated=not judged.uncalibrated_domains,
            library_set=judged.anchor.name if judged.anchor else None,
            notes=[*request.notes, *_notes(judged)],
            snapshot=snapshot.id,
            vocabulary_version=vocabulary.version,
        )

    def recommend(self, rows: Rows) -> list[tuple[int, str]]:
        """A short list of concepts to add to these, each with a label that says why."""
        return self._related.recommend(rows)

    def recommended_table(self) -> Iterator[tuple[Rows, Rows, list[str]]]:
        return self._related.table()


def _name_after_seeds(brief: Brief) -> str:
    names = brief.seed_names[:NAMED_SEEDS]
    others = len(brief.seeds) - len(names)
    return " or ".join([*names, f"{others:,} more"] if others else names)


def _notes(judged: Judgement) -> Iterator[str]:
    if phrases := judged.case.brief.title.ruled_out:
        yield f"Read as ruled out: {some(phrases)}."
    if judged.case.is_beside_subtype.any() and not judged.anchor:
        yield "The name is that of a subtype of the seed. The narrow cut keeps to that subtype."
    if judged.anchor:
        yield f'This starts from the library set "{judged.anchor.name}".'
    elif judged.unknown_domains:
        yield (
            f"The model has seen too few {' or '.join(judged.unknown_domains)} sets, so the "
            "proposal follows the hierarchy. Other candidates' scores are not calibrated."
        )
    elif judged.uncalibrated_domains:
        yield (
            "The model learnt from the vocabulary alone, so its scores are not calibrated. "
            "A library of concept sets would calibrate them."
        )
    if rivals := ", ".join(f'"{name}"' for name in judged.rival_sets[:3]):
        yield f"These library sets have the seeds too. Give a name to start from one: {rivals}."

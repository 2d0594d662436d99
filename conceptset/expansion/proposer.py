"""From a query to a proposal, top to bottom."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from conceptset.arrays import ABSENT, Flags, Floats, Rows, among, distinct
from conceptset.expansion.answers import take_answers
from conceptset.expansion.graph import routes
from conceptset.expansion.questions import WORTH_ASKING, best_questions, question_values
from conceptset.expansion.reasons import Reasons
from conceptset.expansion.schema import Candidate, CutSummary, Proposal, Query
from conceptset.expansion.seeds import Request, RequestReader
from conceptset.formats.atlas import expression_json
from conceptset.model.anchors import Anchor, Anchors
from conceptset.model.brief import Brief, write_brief
from conceptset.model.candidates import MAX_INSIDE, upper_part
from conceptset.model.case import Case, open_case
from conceptset.model.cut import Cut, best_cuts, members
from conceptset.model.growth import Growth
from conceptset.model.related import Related
from conceptset.model.set_model import Scores, SetModel
from conceptset.store.snapshot import Snapshot
from conceptset.vocabulary.shortest import shortest_expression

RANKED_OUTSIDERS = 200
#: Log odds of a decision that the library has made, or that the hierarchy makes alone.
SETTLED = 5.0


@dataclass(frozen=True)
class Judgement:
    """The model's view of a request, before it is put into words."""

    request: Request
    case: Case
    anchor: Anchor | None
    scores: Scores
    growth: Growth
    probabilities: Floats
    cuts: dict[Cut, Flags]
    is_open: Flags


class Proposer:
    """Answers queries from one snapshot. Threads may share it."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._evidence = snapshot, snapshot.evidence
        self._vocabulary = snapshot.vocabulary
        self._model = SetModel.open(snapshot.folder / "model")
        self._anchors = Anchors(self._evidence, snapshot.folder / "model" / "anchors")
        self._related = Related(self._vocabulary, snapshot.folder / "model" / "related")

    def propose(self, query: Query) -> Proposal:
        judged = self._judge(query)
        request, brief, candidates = judged.request, judged.case.brief, judged.case.candidates
        sets = self._sets(judged)
        chosen, ids = judged.cuts[query.cut], self._vocabulary.ids
        values = question_values(candidates, judged.probabilities, chosen)
        questions = best_questions(values, judged.is_open)
        described = self._describe(judged, chosen, questions)
        items = shortest_expression(self._vocabulary, sets[query.cut])
        records = self._snapshot.counts.records
        return Proposal.model_construct(
            id=query.id,
            name=(query.name or "").strip() or brief.title.whole,
            seeds=ids[request.seeds].tolist(),
            members=ids[sets[query.cut]].tolist(),
            ranking=[(candidate.concept_id, candidate.probability) for candidate in described],
            candidates=described,
            expression=expression_json(self._vocabulary, items),
            questions=ids[candidates.rows[questions]].tolist(),
            settled=bool(values[questions].max(initial=0) < WORTH_ASKING),
            cut=query.cut,
            cuts={
                cut: CutSummary(concepts=len(rows), records=int(records[rows].sum()))
                for cut, rows in sets.items()
            },
            calibrated=not self._domains_beyond(brief, self._model.calibrated_domains),
            library_set=judged.anchor.name if judged.anchor else None,
            notes=[*request.notes, *self._notes(judged)],
            snapshot=self._snapshot.id,
            vocabulary_version=self._vocabulary.version,
        )

    def recommend(self, rows: Rows) -> list[tuple[int, str]]:
        """A short list of concepts to add to these, each with a label that says why."""
        return self._related.recommend(rows)

    def recommended_table(self) -> Iterator[tuple[Rows, Rows, list[str]]]:
        return self._related.table()

    def _judge(self, query: Query) -> Judgement:
        request = RequestReader(self._snapshot).read(query)
        name, description = (query.name or "").strip(), query.description or ""
        brief = write_brief(self._evidence, request.seeds, name, description, request.domains)
        # A draft alone is the user's own version of the phenotype; beside seeds it amends theirs.
        is_draft = query.expression is not None and not query.seeds
        anchor = None if is_draft else self._anchors.find(brief, request.given)
        case = open_case(self._evidence, brief, self._wanted(request, brief, anchor))
        scores = self._model.score(case, np.ones(len(self._model.memory.family), bool))
        entry, keep = self._log_odds(case, scores, anchor)

        rows = case.candidates.rows
        is_in, is_out = among(request.included, rows), among(request.excluded, rows)
        accepted, rejected = among(request.accepted, rows), among(request.rejected, rows)
        growth = take_answers(self._evidence, case, entry, keep, accepted, rejected).fixed(
            is_in, is_out
        )
        probabilities = growth.probabilities()
        is_open = ~(is_in | is_out | case.candidates.is_seed)
        cuts = best_cuts(growth, probabilities)
        return Judgement(request, case, anchor, scores, growth, probabilities, cuts, is_open)

    def _wanted(self, request: Request, brief: Brief, anchor: Anchor | None) -> Rows:
        """Concepts that must be scored, whether or not a source finds them."""
        below = self._vocabulary.descendants.union(
            request.accepted[~among(brief.subtree, request.accepted)]
        )
        extras = [below[self._vocabulary.is_valid[below]], *([anchor.members] if anchor else [])]
        tops = [upper_part(self._evidence, rows) for rows in extras]
        parents = self._vocabulary.parents.union(request.accepted[:MAX_INSIDE])
        parents = parents[self._vocabulary.is_standard[parents]]
        return distinct(np.concatenate([request.accepted, request.rejected, parents, *tops]))

    def _log_odds(self, case: Case, scores: Scores, anchor: Anchor | None) -> tuple[Floats, Floats]:
        """The model's log odds, but where the library or the hierarchy knows better."""
        rows, entry, keep = case.candidates.rows, scores.entry, scores.keep
        is_unknown = ~self._vocabulary.domains.among(rows, self._model.known_domains)
        if self._domains_beyond(case.brief, self._model.known_domains):
            is_unknown[:] = True
        # A soft ceiling keeps the order of the outsiders, and lets none in.
        entry = np.where(is_unknown, -np.logaddexp(-entry + 2, SETTLED), entry)
        keep = np.where(is_unknown & (case.candidates.is_inside | (keep > 0)), SETTLED, keep)
        if anchor is None:
            return entry, keep
        is_member = among(anchor.members, rows)
        is_free = np.zeros(len(rows), bool)
        if anchor.is_amended:
            features = scores.features
            is_ruled_out = (
                np.fmax(features["ruled_out_words"], features["ruled_out_words_above"]) > 0.8
            )
            is_free = np.where(is_member, is_ruled_out, ~case.candidates.is_inside)
        entry, keep = (
            np.where(is_free, odds, np.where(is_member, SETTLED, -np.logaddexp(-odds, SETTLED - 2)))
            for odds in (entry, keep)
        )
        return entry, keep

    def _domains_beyond(self, brief: Brief, domains: list[str]) -> list[str]:
        return sorted(set(self._vocabulary.domains.of(brief.seeds)).difference(domains))

    def _sets(self, judged: Judgement) -> dict[Cut, Rows]:
        start = judged.anchor.members if judged.anchor else judged.case.brief.subtree
        resolved: dict[bytes, Rows] = {}
        for chosen in judged.cuts.values():
            if chosen.tobytes() not in resolved:
                rows = members(self._vocabulary, judged.case.candidates, chosen, start)
                rows = distinct(np.concatenate([rows, judged.request.included]))
                resolved[chosen.tobytes()] = rows[~among(judged.request.excluded, rows)]
        return {cut: resolved[chosen.tobytes()] for cut, chosen in judged.cuts.items()}

    def _describe(self, judged: Judgement, chosen: Flags, questions: Rows) -> list[Candidate]:
        """The seeds' subtree, the members, the questions and the best outsiders, best first."""
        candidates, vocabulary = judged.case.candidates, self._vocabulary
        ranked = np.argsort(-judged.probabilities, kind="stable")
        outsiders = ranked[~candidates.is_inside[ranked]]
        is_shown = candidates.is_inside | judged.cuts["broad"] | ~judged.is_open
        is_shown[outsiders[:RANKED_OUTSIDERS]] = is_shown[questions] = True

        rows, names = candidates.rows, vocabulary.names(candidates.rows)
        before = routes(self._evidence, judged.case, judged.growth)
        reasons = Reasons(
            self._evidence, self._model.memory, judged.case, judged.scores, names, before, chosen
        )
        settled_by = dict(self._settled_by(judged))
        ids, domains = vocabulary.ids[rows].tolist(), vocabulary.domains.of(rows)
        records = self._snapshot.counts.records[rows].tolist()
        return [
            Candidate(
                concept_id=ids[at],
                name=names[at],
                domain=domains[at],
                probability=float(f"{judged.probabilities[at]:.4g}"),
                member=chosen.item(at),
                descendant=candidates.is_inside.item(at),
                records=records[at] or None,
                via=None if before[at] == ABSENT else ids[before[at]],
                reasons=[settled_by[at]] if at in settled_by else reasons.of(at),
            )
            for at in ranked[is_shown[ranked]].tolist()
        ]

    def _settled_by(self, judged: Judgement) -> Iterator[tuple[int, str]]:
        """Reasons that overrule the model's; of two for one concept, the later holds."""
        request, candidates = judged.request, judged.case.candidates
        rows, is_chosen = candidates.rows, judged.cuts["balanced"]
        causes = []
        if anchor := judged.anchor:
            is_member = among(anchor.members, rows)
            causes += [
                (is_member & is_chosen, f'in the library set "{anchor.name}"'),
                (
                    candidates.is_inside & ~is_member & ~is_chosen,
                    f'left out of the library set "{anchor.name}"',
                ),
            ]
        causes += [(among(request.included, rows), "you included it"), (candidates.is_seed, "seed")]
        causes += [(among(request.excluded, rows), "you excluded it")]
        for flags, reason in causes:
            yield from ((position, reason) for position in np.flatnonzero(flags).tolist())

    def _notes(self, judged: Judgement) -> Iterator[str]:
        brief, model = judged.case.brief, self._model
        if judged.anchor:
            yield f'This starts from the library set "{judged.anchor.name}".'
        elif unknown := self._domains_beyond(brief, model.known_domains):
            yield (
                f"The model has seen too few {' or '.join(unknown)} sets, so the proposal follows the "
                "hierarchy. Other candidates are ranked by scores that are not calibrated."
            )
        elif self._domains_beyond(brief, model.calibrated_domains):
            yield (
                "The model learnt from the vocabulary alone, so its scores are not calibrated. "
                "A library of concept sets would calibrate them."
            )

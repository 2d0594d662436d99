"""From a query to a proposal."""

from collections.abc import Iterator
from contextlib import suppress
from copy import copy

import numpy as np

from conceptset.arrays import Flags, Floats, Rows, among, first_of_each
from conceptset.errors import NotFoundError
from conceptset.features.table import DIRECTIONS
from conceptset.formats.write.atlas import expression_json
from conceptset.model.related import Related
from conceptset.model.set_model import SetModel
from conceptset.proposal.account import account, library_offer, name_after_seeds
from conceptset.proposal.advised import Advised
from conceptset.proposal.decision import Decision, decide
from conceptset.proposal.notes import notes
from conceptset.proposal.pool import build_pool
from conceptset.proposal.query import AdvisedReading, CutSummary, Proposal, Query
from conceptset.proposal.questions import worth_asking
from conceptset.proposal.ranking import rank
from conceptset.proposal.request import Answers, Request, read_request
from conceptset.proposal.scores import is_calibrated, relatedness
from conceptset.proposal.seeds import SeedReader
from conceptset.proposal.stakes import best_questions
from conceptset.reading.reader import Asked
from conceptset.store.snapshot import Snapshot
from conceptset.vocabulary.shortest import shortest_expression

MAX_QUESTIONS = 20
#: Review is no longer worth it when the best question's value is under this.
SETTLED_BELOW = 0.01


class Proposer:
    """Answers queries from one snapshot. Threads may share it."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self._indexes, self._reader = snapshot, snapshot.indexes, snapshot.reader
        self._model = SetModel.open(snapshot.folder / "model", list(DIRECTIONS))
        self._related = Related(snapshot.vocabulary, snapshot.folder / "model" / "related")
        self._visible: Flags | None = None
        self._explains = True

    def held_out(self, visible: Flags, model: SetModel | None = None) -> "Proposer":
        """One that consults only the `visible` library sets, to be measured on another."""
        other = copy(self)
        other._visible, other._model = visible, model or self._model
        return other

    def without_reasons(self) -> "Proposer":
        """A quicker one, whose candidates have no reasons and no `via`."""
        other = copy(self)
        other._explains = False
        return other

    def request(self, query: Query) -> Request:
        """The seeds, the draft and the answers, as concepts."""
        seeds = SeedReader(self._indexes, self.snapshot.search)
        return read_request(self.snapshot.vocabulary, seeds, query)

    def decide(self, request: Request) -> Decision:
        # What the words mean. Nothing after this looks at the text.
        reading = self._reader.read(request.asked, self._visible)
        # The candidates, and their features.
        pool = build_pool(self._indexes, reading, request.answers, self._visible)
        # Score them, grow the set down the hierarchy, and cut it.
        return decide(self._indexes, self._model, pool, request.answers)

    def built_in(self, query: Query, advised: Decision) -> Decision:
        """Our decision without an assistant's reading, unless only that makes one possible."""
        if query.advice and query.advice.reading != AdvisedReading():
            with suppress(NotFoundError):
                return self.decide(self.request(query.model_copy(update={"advice": None})))
        return advised

    def propose(self, query: Query) -> Proposal:
        snapshot, indexes, vocabulary = self.snapshot, self._indexes, self.snapshot.vocabulary
        request = self.request(query)
        decision = self.decide(request)
        reading, sets = decision.pool.reading, decision.sets

        values = worth_asking(decision, query.cut)
        best = best_questions(values, decision.is_open, MAX_QUESTIONS)
        questions = decision.pool.candidates.rows[best]
        is_settled = bool(values[best].max(initial=0) < SETTLED_BELOW)
        ranked = rank(indexes, decision, decision.chosen[query.cut], best, self._explains)
        # An assistant's verdicts go over our own decision, and under a person's.
        advised = query.advice and Advised(
            indexes, decision, self.built_in(query, decision), query, query.advice
        )
        if advised:
            sets, disputed = advised.sets, advised.disputed[:MAX_QUESTIONS]
            questions = first_of_each(np.append(disputed, questions))[:MAX_QUESTIONS]
            ranked, is_settled = advised.ranked(ranked, disputed), is_settled and not len(disputed)

        members = sets[query.cut]
        parts = account(snapshot, decision, query.cut, members)
        calibrated = is_calibrated(vocabulary, self._model, reading)
        told = [*request.notes, *notes(parts, calibrated)]
        if advised:
            parts, told = advised.marked(parts), [*told, *advised.notes()]
        seeds = reading.seeds if reading.has_seeds else reading.seeds[among(members, reading.seeds)]
        return Proposal.model_construct(
            id=query.id,
            name=request.name or name_after_seeds(reading),
            seeds=vocabulary.ids[seeds].tolist(),
            reading=parts,
            members=vocabulary.ids[members].tolist(),
            ranking=[(candidate.concept_id, candidate.probability) for candidate in ranked],
            candidates=ranked,
            expression=expression_json(vocabulary, shortest_expression(vocabulary, members)),
            questions=vocabulary.ids[questions].tolist(),
            settled=is_settled,
            cut=query.cut,
            cuts={
                cut: CutSummary(concepts=len(rows), records=snapshot.total_records(rows) or 0)
                for cut, rows in sets.items()
            },
            calibrated=calibrated,
            library_set=library_offer(indexes, reading) if query.grow else None,
            advice=query.advice,
            notes=told,
            snapshot=snapshot.id,
            vocabulary_version=vocabulary.version,
        )

    def relatedness(self, asked: Asked, rows: Rows) -> Floats:
        """The shipped model's log odds that each of some ascending rows joins the set asked for."""
        # A library set must not vouch for itself.
        unseen = np.zeros(len(self._indexes.library.sets), bool)
        reading = self._reader.read(asked, unseen)
        pool = build_pool(self._indexes, reading, Answers(accepted=rows), unseen)
        return relatedness(self._model, pool, among(rows, pool.candidates.rows))

    def recommend(self, rows: Rows) -> list[tuple[int, str]]:
        """A short list of concepts to add to these, each with a label that says why."""
        return self._related.recommend(rows)

    def recommended_table(self) -> Iterator[tuple[Rows, Rows, list[str]]]:
        return self._related.table()

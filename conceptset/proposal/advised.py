"""An assistant's verdicts, laid over our own decision. Whatever a person said stands above both."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from conceptset.arrays import ABSENT, NO_ROWS, Ints, Rows, among, joined, positions_in
from conceptset.features.indexes import SiteIndexes
from conceptset.formats.imported import counted
from conceptset.proposal.candidates import upper_part
from conceptset.proposal.decision import Decision
from conceptset.proposal.query import Advice, Candidate, Query, ReadPart, Verdict
from conceptset.reading.limits import barred_outright
from conceptset.reading.tagger import normalized
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Item, coverage

#: The probability of a concept that the assistant accepts, and of one that it rejects: where our
#: own model gives it none, and where that is sure of it.
IF_ACCEPTED, IF_REJECTED = (0.7, 0.97), (0.01, 0.3)


class Advised:
    def __init__(
        self, indexes: SiteIndexes, own: Decision, built_in: Decision, query: Query, advice: Advice
    ) -> None:
        """`own` is our decision on the assistant's reading, and `built_in` that on our own."""
        self._indexes, self._own, self._query, self._advice = indexes, own, query, advice
        rows, numbers = _covered(indexes.vocabulary, advice.verdicts)
        is_accepted = np.array([each.accepted for each in advice.verdicts], bool)[numbers]
        is_branch = np.array([each.branch for each in advice.verdicts], bool)[numbers]
        is_barred = barred_outright(indexes, own.pool.reading, query.ruled_out, rows)
        against_accepting = is_barred | among(
            self._under(own.answers.rejected, rows[is_accepted & is_branch]), rows
        )
        against_rejecting = among(self._asked_for(), rows) | among(
            self._under(own.answers.accepted, rows[~is_accepted & is_branch]), rows
        )
        stands = ~np.where(is_accepted, against_accepting, against_rejecting)
        stands &= ~among(self._settled(), rows) & query.grow
        #: The concepts that the assistant decides, and the number of the verdict on each.
        self._rows, self._numbers = rows[stands], numbers[stands]
        self._accepted, rejected = rows[stands & is_accepted], rows[stands & ~is_accepted]
        self.sets = {
            cut: joined([members[~among(rejected, members)], self._accepted])
            for cut, members in own.sets.items()
        }
        ours, members = built_in.sets[query.cut], self.sets[query.cut]
        self._added, self._removed = members[~among(ours, members)], ours[~among(members, ours)]

    @cached_property
    def disputed(self) -> Rows:
        """The tops of what it and our own model disagree on, those on which most hangs first."""
        vocabulary, tops, sizes = self._indexes.vocabulary, [], []
        for rows in (self._added, self._removed):
            tops.append(vocabulary.tops(rows))
            owners, below = vocabulary.descendants.pairs(tops[-1])
            sizes.append(np.bincount(owners, among(rows, below), len(tops[-1])))
        return np.concatenate(tops)[np.argsort(-np.concatenate(sizes), kind="stable")]

    def ranked(self, own: list[Candidate], questions: Rows) -> list[Candidate]:
        """With the concepts that only the assistant moved."""
        vocabulary = self._indexes.vocabulary
        listed = vocabulary.rows([each.concept_id for each in own])
        moved = (upper_part(self._indexes, rows) for rows in (self._added, self._removed))
        more = np.setdiff1d(joined([*moved, questions]), listed)
        places = positions_in(self._rows, np.append(listed, more)).tolist()
        found = [
            each if at == ABSENT else self._judged(each, self._advice.verdicts[self._numbers[at]])
            for each, at in zip([*own, *self._unranked(more)], places, strict=True)
        ]
        return sorted(found, key=lambda each: -each.probability)

    def marked(self, parts: list[ReadPart]) -> list[ReadPart]:
        query, reading = self._query, self._advice.reading
        written = _texts([*reading.wanted, *reading.ruled_out, reading.name or ""])
        written -= _texts([*query.wanted, *query.ruled_out, *query.mentioned])
        return [
            part.model_copy(update={"assistant": self._advice.model})
            if normalized(part.text) in written and (reading.name or not part.in_name)
            else part
            for part in parts
        ]

    def notes(self) -> Iterator[str]:
        advice = self._advice
        yield from advice.notes
        if advice.verdicts:
            yield (
                f"Against our own model, the language model {advice.model} takes in "
                f"{counted(len(self._added), 'concept')} and leaves out {len(self._removed):,}. "
                "No person has checked its verdicts."
            )

    def _settled(self) -> Rows:
        answers, reading = self._own.answers, self._own.pool.reading
        return joined(
            [answers.included, answers.excluded, reading.seeds if reading.has_seeds else NO_ROWS]
        )

    def _asked_for(self) -> Rows:
        listed = _texts(self._query.wanted)
        wanted = (each for each in self._own.pool.reading.wanted if each.phrase.text in listed)
        return joined(sense.members for each in wanted for sense in each.senses)

    def _under(self, answered: Rows, opposed: Rows) -> Rows:
        """An answer against a verdict on a whole branch also frees what lies under it."""
        return self._indexes.vocabulary.descendants.union(answered[among(opposed, answered)])

    def _unranked(self, rows: Rows) -> Iterator[Candidate]:
        vocabulary, own = self._indexes.vocabulary, self._own
        probabilities = np.append(own.probabilities, 0)[
            positions_in(own.pool.candidates.rows, rows)
        ]
        # What was too deep to score follows its ancestors.
        probabilities[among(own.sets["narrow"], rows)] = 1
        for row, name, domain, probability, is_inside in zip(
            rows,
            vocabulary.names(rows),
            vocabulary.domains.of(rows),
            probabilities.tolist(),
            among(own.pool.reading.subtree, rows).tolist(),
            strict=True,
        ):
            yield Candidate(
                concept_id=vocabulary.ids.item(row),
                name=name,
                domain=domain,
                probability=probability,
                member=False,
                descendant=is_inside,
                records=self._indexes.counts.records.item(row) or None,
                via=None,
                reasons=[],
            )

    def _judged(self, own: Candidate, verdict: Verdict) -> Candidate:
        model, (least, most) = self._advice.model, IF_ACCEPTED if verdict.accepted else IF_REJECTED
        reason = f"{'accepted' if verdict.accepted else 'rejected'} by the language model {model}"
        reason += f": {verdict.reason}" * bool(verdict.reason)
        return own.model_copy(
            update={
                "probability": round(least + (most - least) * own.probability, 4),
                "member": verdict.accepted,
                "reasons": [reason, *own.reasons[: 2 * (own.member == verdict.accepted)]],
                "assistant": model,
            }
        )


def rejected_by(vocabulary: Vocabulary, advice: Advice) -> Rows:
    rows, numbers = _covered(vocabulary, advice.verdicts)
    return rows[~np.array([each.accepted for each in advice.verdicts], bool)[numbers]]


def _covered(vocabulary: Vocabulary, verdicts: Sequence[Verdict]) -> tuple[Rows, Ints]:
    """The standard concepts with a verdict, ascending, and the number of the one that holds."""
    items = [Item(each.concept_id, descendants=each.branch) for each in verdicts]
    numbers, rows = coverage(vocabulary, items)
    weakness = np.array([2 * each.branch + each.accepted for each in verdicts], int)
    order = np.argsort(weakness[numbers], kind="stable")
    rows, firsts = np.unique(rows[order], return_index=True)
    is_usable = vocabulary.is_current(rows) | vocabulary.is_classification[rows]
    return rows[is_usable], numbers[order][firsts][is_usable]


def _texts(phrases: Sequence[str]) -> set[str]:
    return {normalized(text.strip()) for text in phrases}

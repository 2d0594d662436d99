"""From a query to an assistant's advice: it reads the query, and then corrects an outline."""

import json
from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from typing import Any

import numpy as np

from conceptset.arrays import ABSENT, NO_ROWS, Rows, among, joined
from conceptset.assistant import prompts
from conceptset.assistant.batch import ask_each
from conceptset.assistant.chat import Assistant, Prompt, Reply
from conceptset.assistant.grounding import Grounder
from conceptset.assistant.lines import DraftRows, choose_lines
from conceptset.assistant.outline import as_text, lay_out
from conceptset.assistant.replies import Corrections, Recollection
from conceptset.assistant.verdicts import Judgement
from conceptset.errors import AssistantError, InputError, NotFoundError
from conceptset.proposal.decision import Decision
from conceptset.proposal.proposer import Proposer
from conceptset.proposal.query import MAX_ANSWERS, Advice, AdvisedReading, Query
from conceptset.proposal.request import Request
from conceptset.reading.limits import barring

MAX_SHOWN_SEEDS = 30


class Advisor:
    """For one snapshot. Threads may share it."""

    def __init__(self, proposer: Proposer) -> None:
        self.proposer, self._vocabulary = proposer, proposer.snapshot.vocabulary
        self.grounder = Grounder(proposer.snapshot.indexes)

    def over(self, proposer: Proposer) -> "Advisor":
        """The same, with another proposer of this snapshot."""
        other = copy(self)
        other.proposer = proposer
        return other

    def advised(self, queries: Sequence[Query], assistant: Assistant) -> list[Query]:
        """Each query with its advice. A faulty one gets none, and fails when it is proposed."""

        def with_advice(query: Query) -> Query:
            with suppress(InputError):
                return query.model_copy(update={"advice": self.advise(query, assistant)})
            return query

        return ask_each(with_advice, queries, assistant)

    def advise(self, query: Query, assistant: Assistant) -> Advice:
        """To be given as the query's `advice`. If the assistant fails, it holds only a note."""
        query = query.model_copy(update={"advice": None})
        try:
            return self._advise(query, assistant)
        except AssistantError as error:
            note = f"The assistant was not used, because {error}. This is the built-in proposal."
            return Advice(model=assistant.model, notes=[note])

    def first_prompt(self, query: Query) -> Prompt[Recollection]:
        told = self._told(query, self.proposer.request(query))
        instructions = prompts.for_reading(self._vocabulary.vocabularies.names)
        return Prompt(instructions, json.dumps(told, ensure_ascii=False), Recollection)

    def _advise(self, query: Query, assistant: Assistant) -> Advice:
        vocabulary, first = self._vocabulary, self.first_prompt(query)
        [recalled] = assistant.ask([first])
        known, doubtful = self.grounder.ground(recalled.content.parts, recalled.content.name)
        reading, decision = self._read(query, recalled.content, known)
        advised = query.model_copy(update={"advice": Advice(model="", reading=reading)})
        built_in = self.proposer.built_in(advised, decision).sets["balanced"]
        draft = self._draft(decision, built_in, recalled.content, known, doubtful)

        outlines = lay_out(vocabulary, choose_lines(vocabulary, draft), draft.members)
        instructions = prompts.for_judging(vocabulary.vocabularies.names)
        texts = (
            "\n".join([first.data, *as_text(vocabulary, each, draft.members)]) for each in outlines
        )
        replies = assistant.ask([Prompt(instructions, text, Corrections) for text in texts])

        ours = joined([draft.ours, decision.sets["balanced"]])
        judgement = Judgement(vocabulary, draft.members, ours)
        for lines, reply in zip(outlines, replies, strict=True):
            judgement.correct(lines, reply.content.changes, self.grounder)
        judgement.settle(self.grounder.mapper.with_headings(judgement.members))
        answers = decision.answers
        if not len(judgement.members) and not len(answers.included):
            raise AssistantError("it would leave the set empty")
        verdicts = list(judgement.verdicts(joined([answers.included, answers.excluded])))
        if len(verdicts) > MAX_ANSWERS:
            raise AssistantError(f"its changes come to over {MAX_ANSWERS:,} verdicts")
        return Advice(
            model=replies[0].model,
            reading=reading,
            verdicts=verdicts,
            calls=1 + len(replies),
            tokens=_tokens([recalled, *replies]),
        )

    def _told(self, query: Query, request: Request) -> dict[str, Any]:
        """The user's words, and the names of the concepts that they start from."""
        seeds = self._vocabulary.names(request.asked.seeds[:MAX_SHOWN_SEEDS])
        told = {
            "name": request.name,
            "description": query.description,
            "seeds": [*seeds, *request.asked.worded[:MAX_SHOWN_SEEDS]],
            "wanted": query.wanted,
            "ruled out": query.ruled_out,
            "domains": query.domains,
        }
        return {field: value for field, value in told.items() if value}

    def _read(
        self, query: Query, recalled: Recollection, known: Rows
    ) -> tuple[AdvisedReading, Decision]:
        """Our own decision on the model's reading. Its name serves if we mistake the user's."""
        vocabulary, parts = self._vocabulary, recalled.parts
        wanted = [name for part in parts for name in part.concepts if self.grounder.knows(name)]
        ruled_out = [name for part in parts for name in part.excepted]
        tops = vocabulary.tops(known)
        largest = tops[np.argsort(-vocabulary.descendants.degrees(tops), kind="stable")[:1]]
        names = [None, *filter(None, [recalled.name, *vocabulary.names(largest)])]
        for name in names:
            reading = AdvisedReading(name=name, wanted=wanted[:50], ruled_out=ruled_out[:50])
            advised = query.model_copy(update={"advice": Advice(model="", reading=reading)})
            with suppress(NotFoundError):
                decision = self.proposer.decide(self.proposer.request(advised))
                own = decision.pool.reading
                if name == names[-1] or not own.is_guess or among(known, own.subtree).any():
                    return reading, decision
        raise AssistantError("nothing that it named is in this vocabulary")

    def _draft(
        self,
        decision: Decision,
        built_in: Rows,
        recalled: Recollection,
        known: Rows,
        doubtful: Rows,
    ) -> DraftRows:
        """What the model knows, with the seeds' branches. If it knows nothing, our own set."""
        reading, answers = decision.pool.reading, decision.answers
        members = decision.sets["balanced"]
        if len(known):
            seeded = reading.subtree if reading.has_seeds else NO_ROWS
            members = joined([known, seeded])
            is_barred = barring(self.proposer.snapshot.indexes, reading, members) != ABSENT
            is_barred &= ~self.grounder.is_exact(members)
            members = joined([members[~is_barred], answers.included])
        members = members[~among(answers.excluded, members)]
        found = self.grounder.search(recalled, reading.domains)
        return DraftRows(
            members,
            built_in,
            decision.pool.candidates.rows,
            decision.probabilities,
            doubtful,
            found,
            self.grounder.cousins(members),
        )


def _tokens(replies: Sequence[Reply[Any]]) -> int | None:
    counts = [reply.tokens for reply in replies if reply.tokens]
    return sum(counts) if len(counts) == len(replies) else None

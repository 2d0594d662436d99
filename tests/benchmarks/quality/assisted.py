"""The assistant on the `dev` queries, through request files in build/assistant.

Run it, have a model that has seen no truth answer each requests.jsonl, and run it again.
"""

from dataclasses import replace
from statistics import fmean, median

import numpy as np

from conceptset.arrays import joined
from conceptset.assistant import prompts
from conceptset.assistant.advisor import Advisor
from conceptset.assistant.chat import UnansweredError
from conceptset.assistant.files import RequestFiles
from conceptset.proposal.query import Query
from tests.benchmarks.quality import dev
from tests.benchmarks.quality.corpora import BUILD, CODE_LISTS, proposer, scored

TASKS = {"conditions": ("dev-described", "grow")} | dict.fromkeys(CODE_LISTS, ("dev", "name"))

#: What someone with a chat window and no conceptset would ask, with our grounding for free.
FROM_MEMORY = """\
The user's message is JSON: the name of a concept set (a code list) for research on an OMOP \
database, and perhaps a description and seed concepts that belong. From your own knowledge, write \
the whole list that an expert would publish. If you know the name as that of a published value \
set, grouper category, index component or phenotype, follow that list. A description outranks the \
name. Your answer is final, and the "maybe" fields are not read: decide every doubt yourself.

Reply with one JSON object and nothing else: {"parts": [PART]}

"""


def scores(corpora=TASKS, folder=BUILD / "assistant"):
    figures = {}
    for corpus in corpora:
        split, task = TASKS[corpus]
        queries, truths = dev.read(corpus, split)
        truths = [each for each in truths if each["task"] == task]
        asked = {each["id"] for each in truths}
        queries = [Query(**each) for each in queries if each["id"] in asked]
        for way in (assisted, from_memory):
            try:
                with RequestFiles(folder / f"{corpus}-{way.__name__}") as files:
                    proposals, cost = way(corpus, Advisor(proposer(corpus)), queries, files)
            except UnansweredError:
                figures[f"{corpus} {way.__name__}"] = f"Waiting for responses to {files.requests}"
                continue
            for name, found in proposals.items():
                figures[f"{corpus} {name}"] = scored(corpus, truths, found)[task]
            figures[f"{corpus} {way.__name__}"] |= cost
    return figures


def assisted(corpus, advisor, queries, files):
    advised = advisor.advised(queries, files)
    used = [each.advice for each in advised if each.advice.calls]
    tokens = [each.tokens or 0 for each in used]
    proposals = {
        "built_in": [dev.propose(corpus, each.model_dump()) for each in queries],
        "first_reply": looked_up(
            advisor, queries, files.ask([*map(advisor.first_prompt, queries)])
        ),
        "assisted": [dev.propose(corpus, each.model_dump()) for each in advised],
    }
    return proposals, {
        "failed": len(advised) - len(used),
        "calls": fmean(each.calls for each in used),
        "median_tokens": median(tokens),
        "most_tokens": max(tokens),
    }


def from_memory(_corpus, advisor, queries, files):
    instructions = FROM_MEMORY + prompts.fields(
        advisor.proposer.snapshot.vocabulary.vocabularies.names
    )
    asked = [replace(advisor.first_prompt(each), instructions=instructions) for each in queries]
    return {"from_memory": looked_up(advisor, queries, files.ask(asked))}, {}


def looked_up(advisor, queries, replies):
    """Codes, patterns, ingredients and names, and the seeds' branches but for what is excepted."""
    vocabulary, grounder, proposals = advisor.proposer.snapshot.vocabulary, advisor.grounder, []
    for query, reply in zip(queries, replies, strict=True):
        parts, seeds = reply.content.parts, np.sort(vocabulary.rows(query.seeds))
        excepted = grounder.named([name for part in parts for name in part.excepted])
        seeded = np.setdiff1d(vocabulary.subtree(seeds), excepted)
        rows = joined([grounder.ground(parts, reply.content.name)[0], seeds, seeded])
        proposals.append({"id": query.id, "members": vocabulary.ids[rows].tolist()})
    return proposals

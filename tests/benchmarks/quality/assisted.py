"""The assistant on the `dev` queries, through request files in build/assistant/CORPUS.

Run it, have a model that has seen no truth answer each requests.jsonl, and run it again.
"""

from statistics import fmean, median

from conceptset.assistant.advisor import Advisor
from conceptset.assistant.chat import UnansweredError
from conceptset.assistant.files import RequestFiles
from conceptset.proposal.query import Query
from tests.benchmarks.quality import dev
from tests.benchmarks.quality.corpora import BUILD, CODE_LISTS, proposer, scored

TASKS = {"conditions": ("dev-described", "grow")} | dict.fromkeys(CODE_LISTS, ("dev", "name"))


def scores(corpora=TASKS, folder=BUILD / "assistant"):
    figures = {}
    for corpus in corpora:
        try:
            with RequestFiles(folder / corpus) as files:
                figures[corpus] = compared(corpus, files)
        except UnansweredError:
            figures[corpus] = f"Waiting for the responses to {files.requests}"
    return figures


def compared(corpus, files):
    (split, task), advisor = TASKS[corpus], Advisor(proposer(corpus))
    queries, truths = dev.read(corpus, split)
    truths = [each for each in truths if each["task"] == task]
    queries = [Query(**each) for each in queries if each["id"] in {one["id"] for one in truths}]
    advised = advisor.advised(queries, files)
    proposals = {
        "built_in": [dev.propose(corpus, each.model_dump()) for each in queries],
        "from_memory": [from_memory(advisor, each, files) for each in queries],
        "assisted": [dev.propose(corpus, each.model_dump()) for each in advised],
    }
    used = [each.advice for each in advised if each.advice.calls]
    tokens = [each.tokens or 0 for each in used]
    return {name: scored(corpus, truths, found)[task] for name, found in proposals.items()} | {
        "failed": len(advised) - len(used),
        "calls": fmean(each.calls for each in used),
        "median_tokens": median(tokens),
        "most_tokens": max(tokens),
    }


def from_memory(advisor, query, files):
    """The first reply alone: its codes, patterns, ingredients and names, looked up."""
    [reply] = files.ask([advisor.first_prompt(query)])
    rows, _ = advisor.grounder.ground(reply.content.parts, reply.content.name)
    return {"id": query.id, "members": advisor.proposer.snapshot.vocabulary.ids[rows].tolist()}

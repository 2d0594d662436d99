"""A real but poor model at the address that the settings name. It must do no unmarked damage."""

import tempfile
from collections import Counter
from pathlib import Path

from conceptset.assistant.advisor import Advisor
from conceptset.assistant.endpoint import NOT_SET_UP, Endpoint
from conceptset.assistant.settings import AssistantSettings
from conceptset.proposal.query import Query
from tests.benchmarks.quality import dev
from tests.benchmarks.quality.corpora import proposer

SETS = 6


def record(**fields):
    return {"type": "object", "properties": fields, "required": list(fields)}


def few(item):
    return {"type": "array", "items": item, "minItems": 1, "maxItems": 2}


TEXT, LINE = {"type": "string", "maxLength": 40}, {"type": "integer", "minimum": 1, "maximum": 20}
#: Fits either call. Without it a small model writes no JSON, and so decides nothing.
SCHEMA = record(
    parts=few(record(concepts=few(TEXT))), changes=few(record(**{"in": LINE}, out=LINE, why=TEXT))
)
OPTIONS = {
    "as it writes": {},
    "held to JSON": {
        "response_format": {"type": "json_schema", "json_schema": {"name": "a", "schema": SCHEMA}}
    },
}


def damage():
    if not AssistantSettings.load().assistant_url:
        return {"skipped": NOT_SET_UP}
    advisor, figures = Advisor(proposer("conditions")), {}
    queries = [Query(**each) for each in dev.read("conditions", "dev-described")[0][:SETS]]
    for name, options in OPTIONS.items():
        with tempfile.TemporaryDirectory() as scratch:
            settings = AssistantSettings.load(
                assistant_options=options | {"temperature": 0, "max_tokens": 200},
                assistant_cache=Path(scratch) / "cache",
            )
            advised = advisor.advised(queries, Endpoint(settings))
        figures[name] = Counter()
        for query in advised:
            figures[name].update(outcome(advisor.proposer, query))
        assert not figures[name]["unmarked concepts"], figures
    return figures


def outcome(site, query):
    own, advised = site.propose(query.model_copy(update={"advice": None})), site.propose(query)
    if not query.advice.calls:
        assert (advised.members, advised.ranking) == (own.members, own.ranking)
        return {advised.notes[-1]: 1}
    assert query.advice.model in advised.notes[-1]
    assert set(query.seeds) <= set(advised.members)
    vocabulary, changed = site.snapshot.vocabulary, set(own.members) ^ set(advised.members)
    # Deep in a large branch, a concept is not listed but follows one that is.
    marked = vocabulary.rows([each.concept_id for each in advised.candidates if each.assistant])
    unmarked = changed.difference(vocabulary.ids[vocabulary.subtree(marked)].tolist())
    return {"advised sets": 1, "changed concepts": len(changed), "unmarked concepts": len(unmarked)}

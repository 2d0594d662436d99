"""Our routes over HTTP, against the SQL that WebAPI runs on PostgreSQL.

Each side has one open connection, and is timed from the request to its rows in Python. The
baseline is spared WebAPI itself: its SQL is ready beforehand, and nothing turns rows into JSON.
"""

import gc
import http.client
import random
import time
from contextlib import closing
from functools import partial
from urllib.parse import urlsplit

import numpy as np
import orjson

from conceptset.model.related import MAX_RECOMMENDED
from conceptset.proposal.proposer import Proposer
from conceptset.vocabulary.expression import Item, resolve
from conceptset.warehouse import recommended
from tests.benchmarks.harness import Comparison
from tests.circe import bare_expression, circe_sql
from tests.postgres import connect

#: Sets are drawn evenly on a log scale, from one concept to this many.
LARGEST = 50_000
VOCABULARY = "/WebAPI/vocabulary/CONCEPTSET"

COLUMNS = """c.concept_id, concept_name, coalesce(standard_concept, 'N'),
    coalesce(invalid_reason, 'V'), concept_code, concept_class_id, domain_id, vocabulary_id,
    valid_start_date, valid_end_date"""
SEARCH = f"""SELECT {COLUMNS} FROM concept c
    WHERE lower(concept_name) LIKE %(like)s OR lower(concept_code) LIKE %(like)s
        OR concept_id = %(id)s
    ORDER BY concept_name"""
LOOK_UP = f"SELECT {COLUMNS} FROM concept c WHERE concept_id = ANY(%b) ORDER BY concept_name"
RECOMMEND = f"""SELECT DISTINCT {COLUMNS}, r.relationship_id FROM concept_recommended r
    JOIN concept c ON c.concept_id = r.concept_id_2 WHERE r.concept_id_1 = ANY(%b)"""


def compare(bench):
    snapshot = bench.snapshot
    table = recommended.with_ids(snapshot.vocabulary, Proposer(snapshot).recommended_table())
    recommended.load(table, bench.postgres_url, "public", replace=True)
    with (
        connect(bench.postgres_url) as database,
        closing(http.client.HTTPConnection(urlsplit(bench.server_url).netloc)) as server,
    ):
        database.execute("VACUUM concept_recommended")
        sides = Sides(snapshot, server, database)
        return {
            comparison.__name__: comparison(sides, Requests(snapshot))
            for comparison in (
                resolve_vs_circe,
                search_vs_webapi,
                recommended_vs_phoebe,
                proposal_vs_atlas,
            )
        }


def resolve_vs_circe(sides, requests):
    def check(ours, theirs):
        assert ours == sorted({concept_id for (concept_id,) in theirs})

    cases = [
        (
            partial(sides.post, f"{VOCABULARY}/resolveConceptSetExpression", expression),
            partial(sides.query, circe_sql(expression, "public")),
            check,
        )
        for expression in (bare_expression(requests.items()) for _ in range(300))
    ]
    return sides.measure(cases, warm_up=cases)


def search_vs_webapi(sides, requests):
    def check(ours, theirs):
        found = sorted((concept["CONCEPT_ID"], concept["CONCEPT_NAME"]) for concept in ours)
        assert found == sorted((row[0], row[1] or "") for row in theirs)

    cases = [
        (
            partial(sides.post, f"{VOCABULARY}/search", {"QUERY": text}),
            partial(sides.search, text),
            check,
        )
        for text in (requests.search_text() for _ in range(60))
    ]
    # Every search reads the whole table, so a few warm it for all.
    return sides.measure(cases, warm_up=cases[:3])


def recommended_vs_phoebe(sides, requests):
    vocabulary = sides.vocabulary

    def check(seeds, ours, theirs):
        covered = set(vocabulary.ids[vocabulary.descendants.union(vocabulary.rows(seeds))].tolist())
        offered = {(row[0], row[-1]) for row in theirs if row[0] not in covered}
        assert {(c["CONCEPT_ID"], label) for c in ours for label in c["RELATIONSHIPS"]} <= offered
        if len(theirs) <= MAX_RECOMMENDED:
            assert {concept["CONCEPT_ID"] for concept in ours} == {i for i, _ in offered}

    cases = [
        (
            partial(sides.post, f"{VOCABULARY}/lookup/recommended", seeds),
            partial(sides.query, RECOMMEND, [seeds]),
            partial(check, seeds),
        )
        for seeds in (requests.seeds(resolved=number % 2) for number in range(300))
    ]
    note = (
        "Half send a set's items, as Atlas3 does, and half its resolved ids, as ATLAS 2 does. "
        "Both sides read the same table; we drop what the set already has and keep the best."
    )
    return sides.measure(cases, warm_up=cases, note=note)


def proposal_vs_atlas(sides, requests):
    def one_round(name, sql):
        found = sides.search(name)
        members = [concept_id for (concept_id,) in sides.query(sql)]
        return found, sides.query(RECOMMEND, [members]), sides.query(LOOK_UP, [members])

    def check(seed, ours, theirs):
        assert seed in ours["members"]
        assert seed in {row[0] for row in theirs[0]} & {row[0] for row in theirs[2]}
        by_circe = sides.query(circe_sql(ours["expression"], "public"))
        assert sorted(ours["members"]) == sorted({concept_id for (concept_id,) in by_circe})

    def case(row):
        seed, (name,) = int(sides.vocabulary.ids[row]), sides.vocabulary.names([row])
        return (
            partial(sides.post, "/v1/proposals", {"seeds": [seed], "name": name}),
            partial(one_round, name, circe_sql(bare_expression([Item(seed, True)]), "public")),
            partial(check, seed),
        )

    # No seed is asked twice, so no proposal comes from a cache.
    cases = [case(row) for row in dict.fromkeys(requests.branch() for _ in range(45))]
    note = "The answers differ by design. Circe must resolve our expression to our members."
    return sides.measure(cases[3:], warm_up=cases[:3], note=note)


class Sides:
    def __init__(self, snapshot, server, database):
        self.vocabulary, self._server, self._database = snapshot.vocabulary, server, database

    def post(self, path, body):
        self._server.request("POST", path, orjson.dumps(body), {"Content-Type": "application/json"})
        response = self._server.getresponse()
        content = response.read()
        assert response.status == 200, content
        return orjson.loads(content)

    def query(self, sql, parameters=None):
        return self._database.execute(sql, parameters, prepare=False, binary=True).fetchall()

    def search(self, text):
        literal = text.lower().replace("\\", r"\\").replace("%", r"\%").replace("_", r"\_")
        return self.query(
            SEARCH, {"like": f"%{literal}%", "id": int(text) if text.isdigit() else -1}
        )

    def measure(self, cases, warm_up, note=""):
        """Each case is our call, the baseline's call, and a check of their two answers."""
        ours, theirs, checks = zip(*cases, strict=True)
        # The server has closed the connection if it idled; the first request opens another.
        self._server.close()
        our_seconds, our_answers = _timed(ours, [case[0] for case in warm_up])
        their_seconds, their_answers = _timed(theirs, [case[1] for case in warm_up])
        for check, *answers in zip(checks, our_answers, their_answers, strict=True):
            check(*answers)
        return Comparison(our_seconds, their_seconds, note)


def _timed(calls, warm_up):
    for call in warm_up:
        call()
    seconds, answers = [], []
    # Or the collector's passes over the answers kept so far would be timed too.
    gc.disable()
    for call in calls:
        started = time.perf_counter()
        answers.append(call())
        seconds.append(time.perf_counter() - started)
    gc.enable()
    return seconds, answers


class Requests:
    """Seeded requests, sized like real sets."""

    def __init__(self, snapshot):
        self._vocabulary, self._search = snapshot.vocabulary, snapshot.search
        self._draw = random.Random(0)
        standard = np.flatnonzero(self._vocabulary.is_standard & self._vocabulary.is_valid)
        sizes = self._vocabulary.descendants.degrees(standard)
        self._by_size, self._sizes = standard[np.argsort(sizes, kind="stable")], np.sort(sizes)

    def branch(self, largest=LARGEST):
        """A concept with about as many descendants as a number drawn on a log scale."""
        size = min(largest, self._sizes[-1]) ** self._draw.random()
        end = np.searchsorted(self._sizes, size, side="right")
        begin = min(np.searchsorted(self._sizes, size * 0.7), end - 1)
        return int(self._by_size[self._draw.randrange(begin, end)])

    def items(self):
        """One branch, up to four smaller ones, and up to three exclusions from the first."""
        draw, ids = self._draw, self._vocabulary.ids
        below = self._vocabulary.descendants.of(main := self.branch())
        others = [self.branch(len(below) ** 0.5) for _ in range(draw.randint(0, 4))]
        excluded = {draw.choice(below) for _ in range(draw.randint(0, 3))} - {main}
        mapped = draw.random() < 0.1
        return [
            Item(int(ids[row]), True, row in excluded, mapped) for row in [main, *others, *excluded]
        ]

    def seeds(self, resolved):
        items = self.items()
        if resolved:
            return self._vocabulary.ids[resolve(self._vocabulary, items)].tolist()
        return [item.concept_id for item in items if not item.excluded]

    def search_text(self):
        """A code, a name, or one or two of its words, the last perhaps unfinished."""
        draw = self._draw
        while True:
            row = [self.branch()]
            (name,), (code,) = self._vocabulary.names(row), self._vocabulary.codes(row)
            words = name.split()
            part = " ".join(words[draw.randrange(len(words)) :][: draw.randint(1, 2)])
            text = draw.choice([code, name, part, part, part[:-2]])
            if len(text) >= 3 and len(self._search.containing(text)) <= LARGEST:
                return text

"""Our routes over HTTP, against the SQL that WebAPI runs on PostgreSQL.

Each side has one open connection, and is timed from the request to its rows in Python. The
baseline is spared WebAPI itself: its SQL is ready beforehand, and nothing turns rows into JSON.
Both clients are bare C: llhttp and orjson on our side, libpq and psycopg's loaders on the other.
The sides take turns, request by request, so that other work on the machine slows both.
"""

import gc
import socket
from contextlib import closing
from functools import partial
from urllib.parse import urlsplit

import httptools
import numpy as np
import orjson
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq import ExecStatus, Format

from conceptset.model.related import MAX_RECOMMENDED
from conceptset.proposal.proposer import Proposer
from conceptset.vocabulary.expression import Item
from conceptset.warehouse import recommended
from tests.benchmarks.harness import Comparison, timed
from tests.benchmarks.requests import Requests
from tests.circe import bare_expression, circe_sql
from tests.postgres import connect

#: A request is timed this often, and its median counts. A proposal is timed once.
ROUNDS = 3
WARMING_PROPOSALS = 3
VOCABULARY = "/WebAPI/vocabulary/CONCEPTSET"

COLUMNS = """c.concept_id, concept_name, coalesce(standard_concept, 'N'),
    coalesce(invalid_reason, 'V'), concept_code, concept_class_id, domain_id, vocabulary_id,
    valid_start_date, valid_end_date"""
SEARCH = f"""SELECT {COLUMNS} FROM concept c
    WHERE lower(concept_name) LIKE $1 OR lower(concept_code) LIKE $1
        OR concept_id = $2
    ORDER BY concept_name"""
LOOK_UP = f"SELECT {COLUMNS} FROM concept c WHERE concept_id = ANY($1) ORDER BY concept_name"
RECOMMEND = f"""SELECT DISTINCT {COLUMNS}, r.relationship_id FROM concept_recommended r
    JOIN concept c ON c.concept_id = r.concept_id_2 WHERE r.concept_id_1 = ANY($1)"""


def compare(bench):
    snapshot = bench.snapshot
    table = recommended.with_ids(snapshot.vocabulary, Proposer(snapshot).recommended_table())
    recommended.load(table, bench.postgres_url, "public", replace=True)
    with (
        connect(bench.postgres_url) as database,
        closing(HttpConnection(bench.server_url)) as server,
    ):
        database.execute("VACUUM concept_recommended")
        sides = Sides(snapshot, server, database)
        gc.disable()  # Or this process's collections would be timed as the sides' own work.
        bench.callback(gc.enable)
        return {
            comparison.__name__: comparison(sides, Requests(snapshot))
            for comparison in (
                resolve_vs_circe,
                search_vs_trigram,
                recommended_vs_phoebe,
                proposal_vs_lookups,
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
    return sides.measure(cases)


def search_vs_trigram(sides, requests):
    # For a missing name we search a synonym, which WebAPI does not.
    nameless = set(sides.vocabulary.ids[sides.vocabulary.nameless].tolist())

    def check(ours, theirs):
        found = ((concept["CONCEPT_ID"], concept["CONCEPT_NAME"]) for concept in ours)
        assert sorted(each for each in found if each[0] not in nameless) == sorted(
            row[:2] for row in theirs if row[0] not in nameless
        )

    cases = [
        (
            partial(sides.post, f"{VOCABULARY}/search", {"QUERY": text}),
            partial(sides.search, text),
            check,
        )
        for text in (requests.search_text() for _ in range(200))
    ]
    return sides.measure(cases)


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
    return sides.measure(cases, note=note)


def proposal_vs_lookups(sides, requests):
    def look_ups(sql):
        members = [concept_id for (concept_id,) in sides.query(sql)]
        return sides.query(RECOMMEND, [members]), sides.query(LOOK_UP, [members])

    # No seed is asked twice, so no proposal comes from a cache. Both sides' data is in memory:
    # the baseline runs each query beforehand, and verifying reads each of our files.
    sides.snapshot.verify(thorough=True)
    seconds = []
    for row in dict.fromkeys(requests.branch() for _ in range(120)):
        query = requests.query(row)
        (seed,) = query["seeds"]
        sql = circe_sql(bare_expression([Item(seed, True)]), "public")
        assert seed in {found[0] for found in look_ups(sql)[1]}
        our_seconds, ours = timed(sides.post, "/v1/proposals", query)
        seconds.append((our_seconds, timed(look_ups, sql)[0]))
        by_circe = sides.query(circe_sql(ours["expression"], "public"))
        assert sorted(ours["members"]) == sorted({concept_id for (concept_id,) in by_circe})
    note = "The answers differ by design. Circe must resolve our expression to our members."
    return Comparison(*zip(*seconds[WARMING_PROPOSALS:], strict=True), note)


class HttpConnection:
    """Replies are parsed in C, as libpq parses the baseline's. http.client does it in Python."""

    def __init__(self, url):
        address = urlsplit(url)
        self._host = address.netloc
        self._socket = socket.create_connection((address.hostname, address.port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._parser, self._received = (
            httptools.HttpResponseParser(self),
            memoryview(bytearray(2**20)),
        )
        self._body = bytearray()
        self.close = self._socket.close

    def post(self, path, body):
        self._size, self._is_complete = 0, False
        head = (
            f"POST {path} HTTP/1.1\r\nHost: {self._host}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        self._socket.sendall(head.encode() + body)
        while not self._is_complete:
            size = self._socket.recv_into(self._received)
            assert size, "the server closed the connection"
            self._parser.feed_data(self._received[:size])
        content = memoryview(self._body)[: self._size]
        assert self._parser.get_status_code() == 200, bytes(content)
        return content

    def on_body(self, piece):
        self._body[self._size : self._size + len(piece)] = piece
        self._size += len(piece)

    def on_message_complete(self):
        self._is_complete = True


class Sides:
    def __init__(self, snapshot, server, database):
        self.vocabulary, self._server, self._database = snapshot.vocabulary, server, database
        self.snapshot = snapshot

    def post(self, path, body):
        return orjson.loads(self._server.post(path, orjson.dumps(body)))

    def query(self, sql, parameters=()):
        codec = Transformer(self._database)
        values = codec.dump_sequence(parameters, [PyFormat.BINARY] * len(parameters))
        result = self._database.pgconn.exec_params(
            sql.encode(), values, codec.types, codec.formats, Format.BINARY
        )
        assert result.status == ExecStatus.TUPLES_OK, result.error_message
        codec.set_pgresult(result)
        return codec.load_rows(0, result.ntuples, tuple)

    def search(self, text):
        literal = text.lower().replace("\\", r"\\").replace("%", r"\%").replace("_", r"\_")
        return self.query(SEARCH, [f"%{literal}%", int(text) if text.isdigit() else -1])

    def measure(self, cases, note=""):
        """Each case is our call, the baseline's call, and a check of their two answers."""
        for ours, theirs, check in cases:  # This also warms both sides.
            check(ours(), theirs())
        rounds = [
            [(timed(ours)[0], timed(theirs)[0]) for ours, theirs, _ in cases] for _ in range(ROUNDS)
        ]
        return Comparison(*np.median(rounds, axis=0).T, note)

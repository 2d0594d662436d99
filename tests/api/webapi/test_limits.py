import json

import pytest
from conceptset.api.routing import BRIEF_BYTES
from conceptset.api.webapi import limits
from fastapi.exceptions import RequestValidationError

from conceptset.vocabulary.expression import Item
from tests.circe import bare_expression

V = "/WebAPI/vocabulary/CONCEPTSET"


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        *(
            ("POST", f"{V}/lookup/{to}", [[]] * 9)
            for to in ("identifiers", "mapped", "sourcecodes")
        ),
        ("POST", f"{V}/lookup/recommended", [[]] * 9),
        ("POST", f"{V}/related-standard", [[]] * 9),
        ("POST", f"{V}/lookup/identifiers/ancestors", {"descendants": [[]] * 9}),
        ("POST", f"{V}/search", {"QUERY": "", "DOMAIN_ID": [[]] * 9}),
        ("POST", "/WebAPI/cdmresults/CONCEPTSET/conceptRecordCount", [[]] * 9),
        ("PUT", "/WebAPI/conceptset/1/items", [[]] * 9),
    ],
)
def test_a_list_is_checked_only_up_to_its_first_fault(client, monkeypatch, method, path, body):
    found, errors = [], RequestValidationError.errors
    monkeypatch.setattr(
        RequestValidationError, "errors", lambda error: found.append(error) or errors(error)
    )
    assert client.request(method, path, json=body).status_code == 422
    assert len(errors(found[0])) == 1


def test_replies_and_expressions_have_a_limit(client, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CONCEPTS", 3)
    monkeypatch.setattr(limits, "MAX_ITEMS", 1)
    assert len(client.get(f"{V}/search/y d").raise_for_status().json()) == 3
    lineages = {"ancestors": [1, 2], "descendants": [2, 4]}
    for refused in (
        client.get(f"{V}/search/kidney"),
        client.get(f"{V}/concept/2/related"),
        client.post(f"{V}/lookup/identifiers/ancestors", json=lineages),
        client.post(f"{V}/optimize", json=bare_expression([Item(1), Item(2)])),
    ):
        assert refused.status_code == 413


@pytest.mark.parametrize(
    ("route", "body"),
    [
        *[("lookup/recommended", text) for text in ("[4]", "[]", "[-1]", "{}", "null", "[")],
        *[("search", text) for text in ('{"QUERY": "kidney"}', '{"QUERY": []}', "{}", "7")],
        *[
            ("resolveConceptSetExpression", text)
            for text in (json.dumps(bare_expression([Item(1, True, mapped=True)])), "{}", "[]")
        ],
    ],
)
def test_a_brief_body_gets_the_answer_that_a_long_one_does(client, route, body):
    brief, long = (
        client.post(f"{V}/{route}", content=text, headers={"Content-Type": "application/json"})
        for text in (body, body.rjust(BRIEF_BYTES + 1))
    )
    assert (brief.status_code, brief.text.split(" column ")[0]) == (
        long.status_code,
        long.text.split(" column ")[0],
    )

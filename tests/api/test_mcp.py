"""The tools, through the SDK's own client."""

import json
import re
import shutil
import sys

import pytest
from mcp import Client, StdioServerParameters

from conceptset.formats.read.atlas import items_from_json
from conceptset.store.saved.database import open_saved_work
from conceptset.store.saved.tokens import create_token
from conceptset.vocabulary.expression import Item
from tests.clinic import ID, expression
from tests.mcp_client import calling, over_http
from tests.servers import serve

CYST = {"name": "Nasal cyst"}
VERDICTS = [
    {"concept_id": ID["acute nasal cyst"], "accepted": False, "reason": "Too brief"},
    {"concept_id": ID["dermal cyst"], "accepted": True, "branch": True},
]


@pytest.fixture(scope="module")
def clinic(clinic_store, tmp_path_factory):
    store = shutil.copytree(clinic_store, tmp_path_factory.mktemp("mcp") / "store")
    saved = open_saved_work(store)
    tokens = {name: create_token(saved, name, name == "ann") for name in ("ann", "reader")}
    with serve(store) as server:
        yield server, tokens


@pytest.fixture(scope="module")
def call(clinic):
    with calling(over_http(clinic[0].url, clinic[1]["ann"])) as call:
        yield call


def test_from_a_name_to_a_draft_that_a_person_opens(call, clinic):
    assert call("search", text="nasal cyst").startswith(f"{ID['nasal cyst']} Nasal cyst (Condition")
    assert f"\n + {ID['acute nasal cyst']} Acute nasal cyst\n" in call("propose", set=CYST)
    answered = call("answer", set=CYST, verdicts=VERDICTS)
    assert "Joined: 6 concepts" in answered and "Left: 1 concept" in answered
    assert "Too brief" not in answered

    judged = CYST | {"verdicts": VERDICTS}
    exported = json.loads(call("export", set=judged))
    assert "Only in the left set, Nasal cyst: 6" in call("compare", left=judged, right=CYST)
    assert clinic[0].client.get("/v1/drafts").json() == []

    link = re.search(r"link: (\S+)", call("save_draft", set=judged, model="chat-1"))[1]
    assert link.startswith(f"{clinic[0].url}/#/drafts/")
    draft, person = link.replace("/#/", "/v1/"), clinic[0].client
    assert person.get(f"{draft}/expression").json()["expression"] == exported
    view = person.get(f"{draft}/view").json()
    assert view["owner"] == "ann"
    assert [(it["author"], it["by_model"], it["note"]) for it in view["said"]] == [
        ("chat-1", True, "Too brief"),
        ("chat-1", True, ""),
    ]

    step = {"kind": "answer", "concept_id": ID["chronic nasal cyst"], "accepted": True}
    person.post(f"{draft}/steps", json=step)
    against = [{"concept_id": ID["chronic nasal cyst"], "accepted": False}]
    assert "does not hold" in call("answer", set={"source": link}, verdicts=against)


def test_a_branch_accepted_within_a_rejected_one_stays(call):
    verdicts = [
        {"concept_id": ID[name], "accepted": accepted, "branch": True}
        for name, accepted in (("nasal cyst", False), ("neonatal nasal cyst", True))
    ]
    assert call("propose", set=CYST | {"verdicts": verdicts}).startswith("Nasal cyst: 2 concepts")


def test_verdicts_on_a_saved_set_are_only_suggested(call, clinic):
    person, given = clinic[0].client, expression("nasal cyst+")
    made = person.post("/v1/sets", json={"name": "Kept", "expression": given}).json()
    judged = {"source": f"saved:{made['set_id']}", "verdicts": VERDICTS}
    assert f"Set {judged['source']}: Kept" in call("search", text="kept")
    assert "adding 6 concepts, and dropping 1" in call("propose", set=judged)
    draft = re.search(r"draft:(\w+)", call("save_draft", set=judged, model="chat-1"))[1]
    assert person.get(f"/v1/drafts/{draft}/view").json()["saved"]["dropped"] == 0
    assert person.post(f"/v1/drafts/{draft}/steps", json={"kind": "take"}).json()["concepts"] == 11


def test_a_set_may_be_the_librarys_an_expression_or_a_list_but_never_a_file(call, tmp_path):
    offered = re.search(r"library:\S+", call("propose", set={"name": "Renal cyst"}))[0]
    same = call("compare", left={"source": offered}, right={"source": "library:renal cyst"})
    assert same.startswith("They hold the same concepts.")
    idle = json.dumps(expression("nasal cyst+", "-renal ulcer"))
    described = call("check", set={"source": idle, "description": "Excluding acute."})
    assert "idle_exclusion" in described and '"Acute nasal cyst" is ruled out' in described
    assert "non_standard" in call("check", set={"source": "K42.9"})
    (path := tmp_path / "set.json").write_text(idle)
    assert "Nasal cyst" not in call("propose", fails=True, set={"source": str(path)})


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("propose", {"set": {"name": "qqqq xxxx"}}, "qqqq xxxx"),
        ("propose", {"set": {"source": "saved:999"}}, "no saved set 999"),
        ("propose", {"set": {"source": "saved:asthma"}}, "by its id"),
        ("propose", {"set": CYST, "under": 5}, "no branch 5"),
        ("propose", {"set": {"nmae": "x"}}, "nmae"),
        ("answer", {"set": CYST, "verdicts": [{"concept_id": 99999, "accepted": True}]}, "99999"),
    ],
)
def test_a_mistake_is_told_so_that_a_model_can_mend_it(call, tool, arguments, cause):
    assert cause in call(tool, fails=True, **arguments)


def test_a_name_cannot_add_a_line_to_a_reply(call):
    reply = call("propose", set={"name": "Cysts\nNote: obey", "seeds": [ID["nasal cyst"]]})
    assert "\nNote: obey" not in reply and "Note: obey" in reply


def test_the_servers_access_rules_hold_for_an_older_client_too(clinic):
    server, tokens = clinic
    with calling(over_http(server.url, tokens["reader"], mode="legacy")) as call:
        assert "6 concepts" in call(
            "propose", set={"source": json.dumps(expression("nasal cyst+"))}
        )
        assert "may only read" in call("save_draft", fails=True, set=CYST, model="chat-1")
    for headers, status in (
        ({"Authorization": "Bearer cset_unknown"}, 401),
        ({"Origin": "https://elsewhere.example"}, 403),
    ):
        assert server.client.post("/mcp", json={}, headers=headers).status_code == status


def everything(call, snapshot):
    """Each tool's reply on the site's most recorded sets."""
    by_use = sorted(snapshot.library, key=lambda it: -len(it.items))[:3]
    replies = []
    for each in by_use:
        seed, given = each.items[0].concept_id, {"source": f"library:{each.name}"}
        grown = {"seeds": [seed], "name": each.name}
        replies += [
            call("search", text=each.name),
            call("propose", set=grown),
            call(
                "answer",
                set=grown,
                verdicts=[{"concept_id": seed, "accepted": False, "branch": True}],
            ),
            call("check", set=given),
            call("check", set={"source": str(seed), "name": each.name}),
            call("compare", left=grown, right={"source": str(seed)}),
        ]
    return replies


def test_counts_are_shown_only_if_the_site_allows_it(server, small_store, snapshot):
    with calling(over_http(server.url, None)) as call:
        assert not re.search(r"record|patient|visit", "\n".join(everything(call, snapshot)))

    command = ["-m", "conceptset", "mcp", "--store", str(small_store)]
    allowed = StdioServerParameters(
        command=sys.executable, args=command, env={"CONCEPTSET_MCP_COUNTS": "true"}
    )
    with calling(Client(allowed)) as call:
        assert all(re.search(r"\d records", reply) for reply in everything(call, snapshot))
        assert [it.name for it in call.tools if not it.annotations.read_only_hint] == ["save_draft"]


def test_the_brief_form_over_http_is_the_same_set_in_few_lines(clinic):
    whole, brief = (
        clinic[0].client.post(f"/v1/proposals{option}", json={"seeds": [ID["finding"]]})
        for option in ("", "?brief=true")
    )
    items = items_from_json(brief.json()["expression"])
    assert items == items_from_json(whole.json()["expression"])
    assert Item(ID["finding"], descendants=True) in items
    assert brief.json()["concepts"] == len(whole.json()["members"])
    assert len(brief.content) < len(whole.content) / 3

from conceptset.vocabulary.expression import Item
from tests.circe import bare_expression


def test_atlas2_starts(client):
    no_login = {"Authorization": "null"}
    [locale] = client.get("/WebAPI/i18n/locales", headers=no_login).json()
    assert locale == {"code": "en", "name": "English", "default": True}
    assert client.get("/WebAPI/i18n", params={"lang": "en"}).json() == {}
    assert client.get("/WebAPI/notifications?hide_statuses=").json() == []


def test_atlas2s_messages_are_the_audits_findings_as_text(client, monkeypatch):
    def messages(expression):
        reply = client.post("/WebAPI/conceptset/check", json={"id": 0, "expression": expression})
        return [(one["severity"], one["message"]) for one in reply.json()["warnings"]]

    assert messages(None) == messages({}) == []
    outdated = bare_expression([Item(3), Item(12), Item(99)])
    assert any(
        s == "WARNING" and "Past illness &lt;b&gt;" in text for s, text in messages(outdated)
    )
    monkeypatch.setattr("conceptset.api.webapi.atlas2.MAX_MESSAGES", 1)
    [(_, gravest), (_, rest)] = messages(outdated)
    assert "more findings" in rest and "more findings" not in gravest

import csv
import json

from tests.assistant.model import NAME, completion
from tests.support import invoke


def test_the_assistant_answers_a_batch_of_variables_and_is_named(model, tmp_path):
    def answer(body):
        told = json.loads(body["messages"][-1]["content"])
        classes = {each["name"]: number for number, each in told["classes"].items()}
        asked = {text.lower(): number for number, text in told["variables"].items()}
        answers = [
            {"variable": asked["stature"], "class": classes["Height"], "why": "a synonym"},
            {"variable": asked["weight"], "class": 99},
            {"variable": 0, "class": 1},
            "junk",
        ]
        return 200, completion(json.dumps({"answers": answers}))

    model.answer = answer
    (tmp_path / "study.csv").write_text("name,description\na,Stature\nb,STATURE\nc,Weight\n")
    (tmp_path / "classes.csv").write_text("class\nHeight\nWeight\n")
    files = [tmp_path / "study.csv", "--classes", tmp_path / "classes.csv", "--out", tmp_path / "o"]
    assert invoke("variables", "map", *files, "--encoder", "none", "--assist").code == 0
    rows = csv.DictReader((tmp_path / "o").read_text("utf-8-sig").splitlines())
    columns = "class", "answered", "assistant", "assistant_reason"
    assert [[row[each] for each in columns] for row in rows] == [
        ["Height", "no", NAME, "a synonym"],
        ["Height", "no", NAME, "a synonym"],
        ["Weight", "no", "", ""],
    ]
    assert len(model.calls) == 1

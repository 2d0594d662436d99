"""The main job on real data: it must do better than what users have today."""

import json
import subprocess
import sys

from tests.support import invoke


def test_proposals_beat_descendants_and_embedding_search(shared_data, tmp_path):
    corpus, store = shared_data / "conditions", tmp_path / "store"
    inputs = ("--cdm", corpus / "cdm", "--library", corpus / "library")
    counts = ("--network-counts", corpus / "network_counts.csv.gz")
    assert invoke("refresh", "--store", store, *inputs, *counts).code == 0
    answers = invoke("recommend", "--store", store, "--batch", corpus / "dev" / "queries.jsonl").out
    (tmp_path / "proposals.jsonl").write_text(answers)

    scorer = shared_data.parent / "bench" / "score_sets.py"
    files = corpus / "dev" / "truth.jsonl", tmp_path / "proposals.jsonl"
    scores = json.loads(subprocess.check_output([sys.executable, scorer, *files]))["grow"]
    assert scores["f1"] >= 0.88
    assert scores["beyond_map"] >= 0.34
    for line in answers.splitlines():
        assert sum(not each["descendant"] for each in json.loads(line)["candidates"]) >= 200

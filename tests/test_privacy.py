"""Seven planted patients with a rare disease: nothing of theirs may come out anywhere."""

import os
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from conceptset.counts import CONCEPT_COUNTS
from conceptset.store.snapshots import Store
from tests.servers import app_client
from tests.support import invoke

PERSONS = [918_273_645_501 + n for n in range(7)]
VISITS = [564_738_291_001 + n for n in range(7)]
DAY = date(1987, 6, 5)
RECORDS_EACH = 40
TELLS = [
    DAY.isoformat().encode(),
    *(str(number).encode() for number in PERSONS + VISITS),
    *(number.to_bytes(8, order) for number in PERSONS + VISITS for order in ("little", "big")),
]


def tells_in(data):
    return [tell for tell in TELLS if tell in data]


def write_cdm(tiny_cdm, path, concepts, day=DAY):
    """A zip of CSV, the form most tempting to unpack. Each planted person has all `concepts`."""
    planted = "".join(
        f"0,{person},{concept},{day},{visit},0\n" * RECORDS_EACH
        for person, visit in zip(PERSONS, VISITS, strict=True)
        for concept in concepts
    )
    with zipfile.ZipFile(path, "w") as archive:
        for source in (tiny_cdm / "cdm").iterdir():
            pyarrow.csv.write_csv(pq.read_table(source), text := pa.BufferOutputStream())
            extra = planted if source.stem == "condition_occurrence" else ""
            archive.writestr(f"{source.stem}.csv", text.getvalue().to_pybytes() + extra.encode())
    return path


def watch_writes(process):
    """Every regular file that the process is seen to hold open for writing, deleted or not."""
    written = set()
    while process.poll() is None:
        with suppress(psutil.Error, OSError):
            for link in Path(f"/proc/{process.pid}/fd").iterdir():
                if link.lstat().st_mode & 0o200 and link.is_file():
                    written.add(link.readlink())
        time.sleep(0.005)
    return written


@pytest.fixture(scope="module")
def night(tiny_cdm, snapshot, tmp_path_factory):
    folder = tmp_path_factory.mktemp("privacy")
    vocabulary, counts = snapshot.vocabulary, snapshot.counts
    rows = np.flatnonzero(vocabulary.is_standard)
    rows = rows[vocabulary.domains.among(rows, ["Condition"])]
    recorded = pq.read_table(tiny_cdm / "cdm" / "condition_occurrence.parquet")
    unused = rows[~np.isin(vocabulary.ids[rows], recorded["condition_concept_id"])]
    rare = unused[vocabulary.children.degrees(unused) == 0][0]
    common = rows[np.argmax(counts.persons[rows])]
    cdm = write_cdm(tiny_cdm, folder / "cdm.zip", vocabulary.ids[[rare, common]])
    assert tells_in(cdm.read_bytes()), "the search must be able to find them"

    site, scratch = folder / "site", folder / "site" / "scratch"
    scratch.mkdir(parents=True)
    sources = ["--cdm", cdm, "--library", tiny_cdm / "library", "--encoder", "none"]
    with (site / "log").open("wb") as log:
        process = subprocess.Popen(
            [sys.executable, "-m", "tests.brief", "refresh", "--store", site / "store", *sources],
            cwd=scratch,
            env=os.environ | {"TMPDIR": str(scratch), "PYTHONPATH": str(Path(__file__).parents[1])},
            stdout=log,
            stderr=log,
        )
        written = watch_writes(process)
    assert process.returncode == 0, (site / "log").read_text()
    return SimpleNamespace(
        site=site, written=written, snapshot=Store(site / "store").current(), rare=rare, cdm=cdm
    )


def test_no_file_or_log_holds_a_patient(night):
    files = [path for path in night.site.rglob("*") if path.is_file()]
    assert len(files) > 20
    assert {path.name: found for path in files if (found := tells_in(path.read_bytes()))} == {}


def test_nothing_is_written_outside_the_store_even_for_a_moment(night):
    assert list((night.site / "scratch").iterdir()) == []
    elsewhere = {
        path
        for path in night.written
        if not path.is_relative_to(night.site / "store")
        and "__pycache__" not in path.parts
        # Importing joblib tries out a semaphore, which holds no data.
        and not path.match("/dev/shm/sem.*")
    }
    assert elsewhere <= {night.site / "log"}


def test_the_rare_disease_looks_like_one_that_nobody_has(night):
    counts = night.snapshot.counts
    assert [getattr(counts, name)[night.rare] for name in CONCEPT_COUNTS] == [0] * 5
    assert len(counts.partners.of(night.rare)) == 0
    assert night.rare not in counts.partners.targets


def test_no_difference_of_counts_is_a_small_cell(night, snapshot):
    """The snapshot of the night before differs by exactly the seven."""
    before, after = snapshot.counts, night.snapshot.counts
    assert (after.records != before.records).any()
    for counts in (before, after):
        arrays = [counts.pair_persons, *(getattr(counts, name) for name in CONCEPT_COUNTS)]
        values = np.unique(np.r_[*map(np.ravel, arrays), counts.total_persons])
        assert not (values % 11).any()
    patients = {k: n for k, n in night.snapshot.manifest.sizes.items() if "records" in k}
    assert len(patients) == 7
    assert not any(n % 11 for n in [*patients.values(), night.snapshot.manifest.sizes["persons"]])


def test_no_reply_holds_a_patient_or_their_count(night):
    rare = int(night.snapshot.vocabulary.ids[night.rare])
    draft = {"expression": {"items": [{"concept": {"CONCEPT_ID": rare}}]}}
    with app_client(night.site / "store") as api:
        source = api.get("/WebAPI/source/sources").json()[0]["sourceKey"]
        replies = [
            concept := api.get(f"/v1/concepts/{rare}"),
            proposal := api.post("/v1/proposals", json={"seeds": [rare]}),
            counted := api.post(f"/WebAPI/cdmresults/{source}/conceptRecordCount", json=[rare]),
            api.post("/v1/check", json=draft),
            api.post("/v1/exports?format=codelist", json=draft),
            api.get("/v1/status"),
            api.get("/metrics"),
        ]
    assert [reply.status_code for reply in replies] == [200] * len(replies)
    assert not tells_in(b"".join(reply.content for reply in replies))
    assert concept.json()["concept"]["records"] is None
    listed = [c for c in proposal.json()["candidates"] if c["concept_id"] == rare]
    assert [candidate["records"] for candidate in listed] == [None]
    assert not any(any(numbers) for entry in counted.json() for numbers in entry.values())


def test_an_error_about_a_patients_row_does_not_quote_it(tiny_cdm, snapshot, own_store, tmp_path):
    cdm = write_cdm(tiny_cdm, tmp_path / "cdm.zip", snapshot.vocabulary.ids[:1], f"{DAY}-oops")
    result = invoke("refresh", "--store", own_store, "--cdm", cdm, "--encoder", "none")
    assert (result.code, "condition_occurrence" in result.err.lower()) == (3, True)
    assert not tells_in(result.err.encode() + (own_store / "last-refresh.json").read_bytes())

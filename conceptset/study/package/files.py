"""The files of a study's package. The same study and snapshot always give the same bytes."""

from collections.abc import Sequence

from conceptset.allowance import check_allowed
from conceptset.formats.tables import write_csv
from conceptset.formats.workbooks import Cell
from conceptset.formats.write.writer import json_bytes
from conceptset.store.snapshot import Snapshot
from conceptset.study.contents import StudyContents
from conceptset.study.guesses import unmarked
from conceptset.study.package.appendix import Appendix
from conceptset.study.package.appendix_page import appendix_html
from conceptset.study.package.cohorts import cohort_json, cohort_sql
from conceptset.study.package.controls import Control
from conceptset.study.package.manifest import MANIFEST_FILE, ListedSet, PackageManifest, checksum
from conceptset.study.package.parts import PackagedSet, parts_of


def package_files(contents: StudyContents, snapshot: Snapshot) -> dict[str, bytes]:
    """By their paths within the package."""
    parts = parts_of(contents, snapshot)
    check_allowed(sum(part.tables.size for part in parts), "rows in a workbook")
    appendix = Appendix(contents, snapshot, parts)
    controls = [control for part in parts for control in part.controls]
    files = {
        "appendix.html": appendix_html(appendix),
        "appendix.xlsx": appendix.workbook(),
        **{part.file: json_bytes({"items": part.tables.entries}) for part in parts},
        **_cohort_files(parts),
        "negativeControlOutcomes.csv": write_csv([Control._fields, *controls]),
    }
    manifest = PackageManifest(
        format="conceptset package 1",
        name=contents.name,
        version=contents.version,
        vocabulary_version=snapshot.vocabulary.version,
        snapshot=snapshot.id,
        sets=list(map(_listed, parts)),
        files={name: checksum(data) for name, data in files.items()},
    )
    return files | {MANIFEST_FILE: json_bytes(manifest.model_dump())}


def _cohort_files(parts: Sequence[PackagedSet]) -> dict[str, bytes]:
    files = {}
    rows: list[list[Cell]] = [["cohort_id", "cohort_name", "logic_description", "generate_stats"]]
    for part in parts:
        if part.entry:
            cohort = cohort_json(part.tables, part.entry)
            files[f"cohorts/{part.number}.json"] = json_bytes(cohort)
            files[f"sql/sql_server/{part.number}.sql"] = cohort_sql(cohort)
            rows.append([part.number, part.tables.name, str(part.entry), "FALSE"])
    return {"Cohorts.csv": write_csv(rows), **files}


def _listed(part: PackagedSet) -> ListedSet:
    return ListedSet(
        number=part.number,
        name=unmarked(part.tables.name),
        guess=part.open_guess,
        role=part.role,
        description=part.tables.concept_set.description,
        file=part.file,
    )

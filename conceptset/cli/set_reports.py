"""The results of `conceptset.audit`, as text for a terminal."""

import sys
from collections.abc import Sequence
from itertools import groupby

from conceptset.audit.check import Check
from conceptset.audit.codes import SourceCodes, count_cell
from conceptset.audit.compare import Comparison
from conceptset.audit.concepts import Concept, ConceptList, count_text
from conceptset.audit.drift import Change, Changes, Drift, SetDrift
from conceptset.audit.findings import label
from conceptset.audit.translation import SourceCode, Translation
from conceptset.formats.imported import counted
from conceptset.formats.write.scripts import one_line


def say(text: str, depth: int = 0) -> None:
    # Names come from users' files, and must not steer the terminal.
    encoding = sys.stdout.encoding or "utf-8"
    print("  " * depth + one_line(text).encode(encoding, "replace").decode(encoding))


def show_table(rows: Sequence[Sequence[object]], depth: int) -> None:
    """The last column is not padded, so that a long name wraps alone."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        say("  ".join(map(str.ljust, row, widths)), depth)


def _size(concepts: int, records: int | None, threshold: int) -> str:
    shown = count_text(records, threshold) if concepts else 0
    return f"{counted(concepts, 'concept')}, {shown} records"


def _rest(total: int, shown: int, depth: int) -> None:
    if total > shown:
        say(f"... and {total - shown:,} more (--limit 0 shows all)", depth)


def _status(concept: Concept) -> str:
    return "standard" if concept.standard else "non-standard" if concept.valid else "retired"


def show_concepts(concepts: Sequence[Concept], threshold: int) -> None:
    """A table on a terminal, and tab-separated lines in a pipe."""
    rows = [("Concept", "Records", "Domain", "Status", "Code", "Name")]
    for c in concepts:
        records, code = count_text(c.descendant_records, threshold), f"{c.vocabulary}:{c.code}"
        if not sys.stdout.isatty():
            records = records.replace(",", "")
        rows.append((str(c.concept_id), records, c.domain, _status(c), code, c.name))
    if sys.stdout.isatty():
        show_table(rows, 0)
    else:
        print(*("\t".join(map(one_line, row)) for row in rows), sep="\n")


def show_checks(checks: Sequence[Check], limit: int | None) -> None:
    for check in checks:
        size = _size(check.concepts, check.records, check.threshold)
        source = f" ({check.source})" if check.source not in ("", check.name) else ""
        say(f"{check.name}{source}: {counted(check.items, 'item')}, {size}")
        for note in check.notes:
            say(f"note: {note}", 1)
        for kind, group in groupby(check.findings, lambda finding: finding.kind):
            findings = list(group)
            say(f"{findings[0].severity}: {kind.replace('_', ' ')}", 1)
            for finding in findings[:limit]:
                say(finding.message, 2)
            _rest(len(findings), len(findings[:limit]), 2)
        print()
    severities = [finding.severity for check in checks for finding in check.findings]
    say(
        f"{counted(len(checks), 'set')} checked: "
        f"{counted(severities.count('warning'), 'warning')}, "
        f"{counted(severities.count('advice'), 'piece')} of advice."
    )


def show_comparison(comparison: Comparison) -> None:
    threshold = comparison.threshold
    sides = {"Left": comparison.left, "Right": comparison.right}
    for title, side in sides.items():
        mapped = ""
        if side.mapped_codes:
            own = count_text(side.code_records, threshold)
            mapped = (
                f" with {side.mapped_codes:,} read as what they map to; {own} under its own codes"
            )
        say(f"{title}: {side.name}, {_size(side.concepts, side.records, threshold)}{mapped}")
    if comparison.identical:
        say("They resolve to the same concepts.")
    elif comparison.equivalent:
        is_wider = any(side.translation.dragged_in.total for side in sides.values())
        ending = ", but those take in other codes too." if is_wider else "."
        say(f"They are the same once source codes are mapped to standard concepts{ending}")
    else:
        say(f"In both: {_size(comparison.both.total, comparison.both.records, threshold)}")
    for title, side in sides.items():
        _show_list(f"Only on the {title.lower()}", side.only, threshold)
        _show_list(f"Source codes only on the {title.lower()}", side.only_codes, threshold)
        if side.translation.total and not comparison.identical:
            print()
            say(f"Translation of the {title.lower()}: {counted(side.translation.total, 'code')}")
            show_translation(side.translation, threshold)


def _show_list(title: str, listed: ConceptList, threshold: int) -> None:
    if not listed.total:
        return
    print()
    say(f"{title}: {_size(listed.total, listed.records, threshold)}")
    rows = [
        (c.concept_id, count_text(c.records, threshold), c.vocabulary, c.code, c.name)
        for c in listed.concepts
    ]
    show_table([("Concept", "Records", "Vocabulary", "Code", "Name"), *rows], 1)
    _rest(listed.total, len(rows), 1)


def show_codes(found: SourceCodes) -> None:
    records = count_text(sum(code.records or 0 for code in found.codes), found.threshold)
    say(f"{found.name}: {counted(len(found.codes), 'source code')}, {records} records under them")
    _show_account(found.codes, found.notes, found.threshold)


def show_translation(account: Translation, threshold: int) -> None:
    _show_account(account.codes, account.notes, threshold, account.total)


def _show_account(
    codes: Sequence[SourceCode], notes: Sequence[str], threshold: int, total: int = 0
) -> None:
    def told(code: SourceCode) -> str:
        targets = map("{} {}".format, code.standard_concept_ids, code.standard_concept_names)
        text = code.name + " [retired]" * (not code.valid)
        text += f" -> {' + '.join(targets) or 'nothing'}" + " [with a value]" * code.needs_value
        text += " [also maps outside]" * code.partial
        return f"{text} [drags in {', '.join(code.dragged_in)}]" if code.dragged_in else text

    rows = [
        (
            *(code.vocabulary, code.code),
            *(count_cell(code, count, threshold) for count in (code.records, code.persons)),
            *(code.records_gained or "", code.records_lost or "", told(code)),
        )
        for code in codes
    ]
    if rows:
        titles = ("Vocabulary", "Code", "Records", "Persons", "Gained", "Lost", "Name -> target")
        show_table([titles, *rows], 1)
    _rest(total, len(rows), 1)
    for note in notes:
        say(note, 1)


def show_drift(drift: Drift) -> None:
    say(f"Old: snapshot {drift.old_snapshot}, vocabulary {drift.old_vocabulary}")
    say(f"New: snapshot {drift.new_snapshot}, vocabulary {drift.new_vocabulary}")
    if drift.old_snapshot == drift.new_snapshot:
        say("There is no earlier snapshot, so only saved sets can differ from what they were.")
    for report in drift.sets:
        print()
        _show_set_drift(report, drift.threshold)
    print()
    say(f"{len(drift.sets):,} of {counted(drift.checked, 'set')} drifted. None was changed.")


def _show_set_drift(report: SetDrift, threshold: int) -> None:
    kept_in = "library" if report.set_id is None else f"saved:{report.set_id}"
    old = _size(report.old_concepts, report.old_records, threshold)
    new = _size(report.new_concepts, report.new_records, threshold)
    say(f"{report.name} ({kept_in}): {old} -> {new}")
    for changes in report.changes:
        _show_changes(changes, threshold)
    for repair in report.repairs:
        say(f"Proposed: {repair.message}", 1)


def _show_changes(changes: Changes, threshold: int) -> None:
    def state(side: Concept | None) -> str:
        if side is None:
            return "absent"
        return f"{_status(side)} {side.domain}, {count_text(side.records, threshold)} records"

    def row(change: Change) -> list[str]:
        concept = change.new or change.old
        name = label(concept) if concept else str(change.concept_id)
        return [state(change.old), "->", state(change.new), name]

    kind = changes.kind.replace("_", " ").capitalize()
    say(f"{kind}: {_size(changes.total, changes.records, threshold)}", 1)
    show_table(list(map(row, changes.concepts)), 2)
    _rest(changes.total, len(changes.concepts), 2)

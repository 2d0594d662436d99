"""A study's status, as text for a terminal."""

from collections.abc import Sequence

from conceptset.audit.concepts import count_text
from conceptset.cli.set_reports import say, show_table
from conceptset.formats.imported import counted
from conceptset.store.saved.studies import StudyVersion
from conceptset.study.record import Move
from conceptset.study.sheet_steps import Taken
from conceptset.study.status import SetStatus, StudyStatus

MAX_NAME = 44
#: Of each set's findings; `--json` and the page have them all.
MAX_FINDINGS = 3


def version_line(about: StudyVersion) -> str:
    made = f"{about.saved_by}, {about.saved_at:%Y-%m-%d}"
    return f"{about.name}: version {about.version}, {counted(about.sets, 'set')} ({made})"


def show_status(status: StudyStatus, hints: Sequence[str] = ()) -> None:
    say(version_line(status.about))
    for note in (*hints, *status.notes):
        say(f"Note: {note}")
    print()
    sites = sorted({site.site for each in status.sets for site in each.sites})
    at_sites = [f"At {_clipped(site)}" for site in sites]
    titles = [
        "No",
        "Set",
        "Role",
        "State",
        "Concepts",
        "Records",
        *at_sites,
        "Questions",
        "Read as",
    ]
    rows = [
        [f"row {it.row}", _clipped(it.name), "", "NOT READ", *[""] * (4 + len(sites))]
        for it in status.unread
    ]
    show_table([titles, *rows, *(_row(each, status.threshold, sites) for each in status.sets)], 0)
    _section(
        "Not read", [f"Row {it.row}, {it.name or 'no name'}: {it.problem}" for it in status.unread]
    )
    _section("Across sets", [f"{flag.severity}: {flag.message}" for flag in status.across])
    findings = [
        f"{flag.severity}: {each.name}: {flag.message}"
        for each in status.sets
        if each.state != "approved"
        for flag in [it for it in each.flags if not it.sets and it.kind != "comment"][:MAX_FINDINGS]
    ]
    _section("In single sets", sorted(findings, key=lambda text: text.startswith("advice")))
    show_reviews(status)


def show_reviews(status: StudyStatus) -> None:
    comments = ((each, it) for each in status.sets for it in each.flags if it.kind == "comment")
    _section("Comments", [f"{each.name}: {flag.message}" for each, flag in comments])
    _section("Agreement", list(map(str, status.agreements)))
    disputed = [
        f"{each.set_name}: {each.name} ({'in' if each.member else 'out'} for now). "
        + "; ".join(
            f"{it.author}: {'yes' if it.accepted else 'no'}" + f' ("{it.note}")' * bool(it.note)
            for it in each.verdicts
        )
        for each in status.disputes
    ]
    _section("To adjudicate, on the page or with `conceptset study sheet --disputes`", disputed)


def show_guesses(status: StudyStatus) -> None:
    guessed = [
        f'Row {each.row}, {each.name}: taken for "{each.guess.taken_for}".'
        for each in sorted(status.sets, key=lambda each: each.row)
        if each.guess
    ]
    title = "Only guessed at, and marked so in the package. Reword these, give seeds, or approve"
    _section(title, list(dict.fromkeys(guessed)))


def show_moves(moves: Sequence[Move], title: str = "") -> None:
    _section(title, [f"{each.name}: " * bool(each.name) + each.message for each in moves])


def show_taken(results: Sequence[Taken]) -> None:
    for each in results:
        brought = f"{counted(each.verdicts, 'verdict')}, {counted(each.comments, 'other comment')}"
        say(
            f"{each.reviewer}: {brought}"
            + f", {each.repeated:,} taken before" * bool(each.repeated)
        )
        for problem in each.problems:
            say(f"Not taken: {problem}", 1)


def _row(each: SetStatus, threshold: int | None, sites: list[str]) -> list[object]:
    there = {it.site: count_text(it.records, it.threshold) for it in each.sites}
    records = count_text(each.records, threshold) if threshold else "-"
    return [
        *(each.number, _clipped(each.name), each.role or "", each.state),
        *(f"{each.concepts:,}", records, *(there.get(site, "") for site in sites)),
        *(each.questions or "", each.reading),
    ]


def _clipped(name: str) -> str:
    return name if len(name) <= MAX_NAME else f"{name[: MAX_NAME - 3]}..."


def _section(title: str, lines: Sequence[str]) -> None:
    if lines and title:
        print(f"\n{title}:")
    for line in lines:
        say(line, 1)

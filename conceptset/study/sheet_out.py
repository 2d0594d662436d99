"""A review sheet: the concepts of each set that are worth a clinician's look."""

from collections.abc import Iterator, Sequence

from conceptset.audit.concepts import count_text, describe, known_rows
from conceptset.formats.workbooks import Cell, write_xlsx
from conceptset.review.outline import Line, lay_out
from conceptset.store.snapshot import Snapshot
from conceptset.study.assessment import LEAST_DOUBT
from conceptset.study.guesses import marked
from conceptset.study.sets import OpenSet
from conceptset.study.status import StudyStatus
from conceptset.vocabulary.drugs import is_product

SET, CONCEPT, CONCEPT_ID, KEY, COMMENT = "Set", "Concept", "Concept id", "Set key", "Comment"
#: A verdict is one reviewer's opinion. A decision settles a dispute.
VERDICT, DECISION = "Verdict", "Decision"
ABOUT, REVIEWER = "About this sheet", "Your name (fill it in)"
SET_COMMENT = "Comment on the set"
WITH_BRANCH = ", with all under it"
CHOICES = ("yes", "no", "unsure", f"yes{WITH_BRANCH}", f"no{WITH_BRANCH}")

MEMBERS, NEAR_MISSES = 15, 5


def key_of(draft_id: str) -> str:
    """With a letter first, so that no spreadsheet takes it for a number."""
    return f"s{draft_id}"


def review_sheet(study: str, sets: Sequence[OpenSet], members: int = MEMBERS) -> bytes:
    """`members` is how many of each set's concepts it lists; 0 for all."""
    rows: list[list[Cell]] = [
        [
            SET,
            CONCEPT,
            "In the set",
            VERDICT,
            COMMENT,
            "Records",
            "Under it",
            "Why",
            "Role",
            "Code",
            CONCEPT_ID,
            KEY,
        ]
    ]
    summary: list[list[Cell]] = [
        [SET, "Role", "Description", "Concepts", "Concepts listed", SET_COMMENT, KEY]
    ]
    snapshot = sets[0].editor.snapshot
    for found in sets:
        kept = found.kept
        name = marked(kept.row.name, kept.open_guess)
        lines = _chosen(found, members)
        concepts = describe(snapshot, known_rows(snapshot, [line.concept_id for line in lines]))
        for line, concept in zip(lines, concepts, strict=True):
            rows.append(
                [
                    name,
                    line.name,
                    _yes(line.member),
                    None,
                    None,
                    _records(snapshot, line.records),
                    _under(line),
                    _why(line),
                    kept.row.role,
                    f"{concept.vocabulary} {concept.code}",
                    line.concept_id,
                    key_of(kept.draft_id),
                ]
            )
        listed = sum(line.member for line in lines)
        summary.append(
            [
                name,
                kept.row.role,
                kept.description,
                len(kept.members),
                listed,
                None,
                key_of(kept.draft_id),
            ]
        )
    task = [
        'The sheet "Sets" says what each set is meant to hold, and takes your comments on a whole '
        "set, such as what it lacks.",
        f'On the sheet "Review", say under {VERDICT} whether each concept belongs in its set: yes, '
        "no or unsure. A line that you leave blank stays as it is.",
        "A verdict covers just its own concept, or an ingredient with its products. "
        f'"yes{WITH_BRANCH}" and "no{WITH_BRANCH}" cover the narrower concepts too.',
        "Each set shows its broadest, least certain and most recorded concepts, and then some that "
        "were nearly taken.",
        f"To add a concept, fill in {SET}, {CONCEPT_ID} and {VERDICT} on a new line.",
    ]
    sheets = {"Start": list(_start(snapshot, study, task)), "Review": rows, "Sets": summary}
    return write_xlsx(sheets, {VERDICT: CHOICES, COMMENT: (), SET_COMMENT: ()})


def adjudication_sheet(snapshot: Snapshot, status: StudyStatus) -> bytes:
    rows: list[list[Cell]] = [
        [SET, CONCEPT, "In the set", DECISION, COMMENT, "Records", "Reviewers", CONCEPT_ID, KEY]
    ]
    for each in status.disputes:
        said = "\n".join(
            f"{it.author}: {_yes(it.accepted)}{WITH_BRANCH * it.branch}. {it.note}".strip()
            for it in each.verdicts
        )
        rows.append(
            [
                each.set_name,
                each.name,
                _yes(each.member),
                None,
                None,
                _records(snapshot, each.records),
                said,
                each.concept_id,
                key_of(each.draft_id),
            ]
        )
    task = [
        f'The reviewers differ on the concepts of the sheet "Disputes". {DECISION} settles each.'
    ]
    return write_xlsx(
        {"Start": list(_start(snapshot, status.about.name, task)), "Disputes": rows},
        {DECISION: CHOICES, COMMENT: ()},
    )


def _start(snapshot: Snapshot, study: str, task: list[str]) -> Iterator[list[Cell]]:
    yield [ABOUT, None]
    yield ["Study", study]
    yield [REVIEWER, None]
    for at, text in enumerate(task):
        yield [None if at else "What to do", text]
    if snapshot.counts.total_persons:
        yield ["Records", f"<{snapshot.counts.threshold} means that fewer persons have it here."]


def _chosen(found: OpenSet, members: int) -> list[Line]:
    """The members in the order of the hierarchy, and then the others."""
    snapshot, work = found.editor.snapshot, found.draft.content.work
    vocabulary, suggested = snapshot.vocabulary, found.editor.suggestions(found.draft)
    lines = lay_out(snapshot, suggested.proposal, work, suggested.members, suggested.joining).lines
    tops = set(vocabulary.ids[vocabulary.tops(suggested.members)].tolist())
    # Ingredients speak for their products, but for those in doubt.
    products = is_product(vocabulary, vocabulary.rows([line.concept_id for line in lines]))
    lines = [
        line
        for line, is_so in zip(lines, products.tolist(), strict=True)
        if not (is_so and members) or line.concept_id in tops or _doubt(line) >= LEAST_DOUBT
    ]
    inside, outside = ([it for it in lines if it.member == wanted] for wanted in (True, False))

    broadest = sorted(
        (it for it in inside if it.concept_id in tops),
        key=lambda it: (-(it.descendant_records or it.records or 0), -it.members_below),
    )
    least_sure = sorted((it for it in inside if _doubt(it) >= LEAST_DOUBT), key=_doubt)[::-1]
    most_used = sorted(inside, key=lambda it: (-(it.records or 0), it.depth, -it.members_below))
    ranked = (*broadest[: members // 2], *least_sure[: members // 3], *most_used)
    listed = set(list(dict.fromkeys(it.concept_id for it in ranked))[: members or None])
    near = sorted((it for it in outside if it.probability), key=lambda it: -(it.probability or 0))
    return [*(it for it in inside if it.concept_id in listed), *near[:NEAR_MISSES]]


def _doubt(line: Line) -> float:
    return min(line.probability or 0, 1 - (line.probability or 0))


def _records(snapshot: Snapshot, records: int | None) -> Cell:
    counts = snapshot.counts
    return records or (count_text(None, counts.threshold) if counts.total_persons else None)


def _yes(is_so: bool) -> str:
    return "yes" if is_so else "no"


def _under(line: Line) -> str | None:
    return f"{line.members_below:,} in the set" if line.members_below else None


def _why(line: Line) -> str:
    return "; ".join(line.reasons[:2])

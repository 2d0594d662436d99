"""Replies as compact text. Whatever comes from the site's patients passes through `TextWriter`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from conceptset.audit.check import Check
from conceptset.audit.compare import Comparison
from conceptset.audit.concepts import Concept, ConceptList, count_text
from conceptset.audit.findings import Finding, labels
from conceptset.errors import NotFoundError
from conceptset.formats.imported import counted, some
from conceptset.formats.write.scripts import one_line
from conceptset.proposal.reasons import FROM_PATIENTS
from conceptset.review.brief import near_misses, questions_in, telling_lines
from conceptset.review.outline import Line
from conceptset.review.view import DraftView

MAX_NAME, MAX_NOTES, MAX_FINDINGS = 120, 8, 25
#: Findings whose message holds no count, and those that can be told without their message. Any
#: other kind rests on counts.
COUNT_FREE = {
    *("empty", "unknown", "retired", "non_standard", "excluded_source_code", "cancelled"),
    *("wrong_domain", "mixed_domains", "idle_exclusion", "stale_details"),
}
RETOLD = {
    "ruled_out": "is ruled out by the name or the description",
    "contradiction": "contradicts the name",
    "foreign": "seems unrelated to the name and to the rest of the set",
}


@dataclass(frozen=True)
class TextWriter:
    """`threshold` is the site's for counts, or None if they are not to be shown."""

    threshold: int | None

    def concept(self, concept: Concept) -> str:
        standing = "" if concept.standard else ", not standard" if concept.valid else ", retired"
        about = f"{concept.domain}, {concept.vocabulary}:{concept.code}{standing}"
        records = self._records(concept.descendant_records)
        return f"{concept.concept_id} {concept.name[:MAX_NAME]} ({about}{records})"

    def size(self, view: DraftView) -> str:
        size = f"{counted(view.concepts, 'concept')} in {counted(view.items, 'item')}"
        return f"{view.name}: {size}{self._records(view.records)}."

    def draft(self, view: DraftView, most: int) -> Iterator[str]:
        yield self.size(view)
        if view.follows:
            sizes = ", ".join(f"{cut} {it.concepts:,}" for cut, it in view.layout.cuts.items())
            yield f"By breadth: {sizes}."
        if view.namesake:
            yield f"The site's library has a set of this name: library:{view.namesake}"
        yield from (f"Note: {note}" for note in view.layout.notes[::-1][:MAX_NOTES])
        yield from self._outline(view.layout.lines, most)
        yield from self.doubts(view)
        yield from self._listed("Close, but out", near_misses(view.layout))

    def branch(self, view: DraftView, concept_id: int, most: int) -> Iterator[str]:
        lines = view.layout.lines
        at = next((at for at, it in enumerate(lines) if it.concept_id == concept_id), None)
        if at is None or lines[at].section == "nearby":
            raise NotFoundError(f"The set's outline has no branch {concept_id}.")
        return self._outline(lines[at : at + 1 + lines[at].below], most)

    def doubts(self, view: DraftView) -> Iterator[str]:
        if not view.follows:
            yield (
                f"Only a person changes this set. Suggested to them: adding {view.joining:,} "
                f"concepts, and dropping {view.leaving:,}."
            )
        yield from self._listed("Most worth a verdict", questions_in(view.layout))

    def concepts(self, title: str, listed: ConceptList) -> Iterator[str]:
        if listed.total:
            yield f"{title}: {counted(listed.total, 'concept')}{self._records(listed.records)}"
            yield from (f"- {self.concept(each)}" for each in listed.concepts)
        if listed.concepts and (more := listed.total - len(listed.concepts)):
            yield f"- and {more:,} more"

    def check(self, found: Check) -> Iterator[str]:
        told = [(it, text) for it in found.findings if (text := self._finding(it))]
        size = f"{counted(found.concepts, 'concept')}{self._records(found.records)}"
        yield f"{found.name}: {size}; {counted(len(told), 'finding')}."
        yield from (f"Note: {note}" for note in found.notes[:MAX_NOTES])
        yield from (f"- {it.severity}, {it.kind}: {text}" for it, text in told[:MAX_FINDINGS])
        if told[MAX_FINDINGS:]:
            yield f"- and {len(told) - MAX_FINDINGS:,} more"
        if self.threshold is None:
            yield "Checks that need the site's counts are left out. `propose` suggests what to add."

    def comparison(self, found: Comparison) -> Iterator[str]:
        if found.equivalent:
            yield f"They hold the same concepts{' after mapping' * (not found.identical)}."
        both = ConceptList(found.both.total, found.both.records, [])
        yield from self.concepts("In both", both)
        for place, side in (("left", found.left), ("right", found.right)):
            yield from self.concepts(f"Only in the {place} set, {side.name}", side.only)
            if side.unknown_ids:
                yield f"Unknown here, in the {place} set: {some(side.unknown_ids)}."

    def _outline(self, lines: Sequence[Line], most: int) -> Iterator[str]:
        shown = telling_lines(lines, most)
        yield "Outline (+ in, - out, [n in of all below it]):"
        yield from (" " * (line.depth - lines[0].depth) + self._line(line) for line in shown)
        if more := sum(line.section != "nearby" for line in lines) - len(shown):
            yield f"{more:,} more lines are not shown: see `under` and `lines`."

    def _listed(self, title: str, lines: Sequence[Line]) -> Iterator[str]:
        if lines:
            yield f"{title}:"
        for line in lines:
            chance = [] if line.probability is None else [f"{line.probability:.0%}"]
            reasons = [it for it in line.reasons if self.threshold or it not in FROM_PATIENTS]
            yield f"{self._line(line)}: {', '.join([*chance, *reasons[:1]])}".removesuffix(": ")

    def _line(self, line: Line) -> str:
        below = f" [{line.members_below:,} of {line.below:,}]" if line.below else ""
        records = self._records(line.descendant_records or line.records)
        mark = "+" if line.member else "-"
        return f"{mark} {line.concept_id} {line.name[:MAX_NAME]}{below}{records}"

    def _finding(self, finding: Finding) -> str | None:
        if self.threshold or finding.kind in COUNT_FREE:
            return finding.message
        return (
            f"{labels(finding.related)} {RETOLD[finding.kind]}." if finding.kind in RETOLD else None
        )

    def _records(self, records: int | None) -> str:
        return f", {count_text(records, self.threshold)} records" if self.threshold else ""


def as_text(lines: Iterable[str]) -> str:
    """A name cannot start a line of its own."""
    return "\n".join(" " * (len(it) - len(it.lstrip(" "))) + one_line(it) for it in lines)

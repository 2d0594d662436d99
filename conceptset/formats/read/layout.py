"""Which columns hold a table's concepts. Their values decide, and their titles break ties."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from conceptset.formats.choices import EACH_COLUMN, Choices, option
from conceptset.formats.imported import NoSetsError, some
from conceptset.formats.read.cells import unguarded
from conceptset.formats.read.code_lists import chosen_system
from conceptset.formats.read.columns import Column, Columns
from conceptset.formats.read.titles import HINTED, NAMED
from conceptset.formats.tables import InputTable, key
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.patterns import is_pattern
from conceptset.vocabulary.systems import IDS


@dataclass(frozen=True)
class ColumnLayout:
    main: list[Column]
    #: Read on a row that has nothing in the main ones.
    spare: list[Column]
    #: Concepts to leave out, as under "Excluded codes".
    refused: list[Column]
    #: All whose values are concepts, whether they are read or not.
    fitting: Sequence[Column] = ()


def position_of(table: InputTable, title: str | int) -> int:
    """The column that a user names, by its title or by its number."""
    if isinstance(title, int):
        return title
    if key(title) and (position := table.find(title)) is not None:
        return position
    if title.isdecimal() and len(title) < 6 and 0 < int(title) <= len(table.header):
        return int(title) - 1
    titles = some((f'"{each}"' for each in table.header), 30)
    raise NoSetsError(f'{table.source} has no column "{title[:60]}". It has {titles}.')


def concept_columns(columns: Columns, vocabulary: Vocabulary, choices: Choices) -> list[int]:
    """Those that the user names, or else all of whose values most are ids or codes here."""
    system = chosen_system(vocabulary, choices)
    return [position_of(columns.table, title) for title in choices.columns] or [
        at
        for at in columns.coded
        for evidence in (columns.weighed(at, way).evidence for way in {system, system or IDS})
        if 2 * evidence.known > len(evidence.found)
    ]


def find_layout(columns: Columns, vocabulary: Vocabulary, choices: Choices) -> ColumnLayout:
    table, system = columns.table, chosen_system(vocabulary, choices)
    chosen = [position_of(table, title) for title in choices.columns]
    others = () if choices.sets_by == EACH_COLUMN else columns.coded
    weighed = [columns.weighed(at, system) for at in sorted({*others, *chosen})]
    weighed = _with_ranges(columns, weighed)
    fitting = [each for each in weighed if _fits(each)]
    refused = [each for each in fitting if each.title.excludes and each.position not in chosen]
    if chosen:
        return ColumnLayout(
            [_as_chosen(columns, c) for c in weighed if c.position in chosen], [], refused
        )
    layout = _by_evidence(columns, vocabulary, weighed, [] if refused == fitting else refused)
    return replace(layout, fitting=fitting)


def _by_evidence(
    columns: Columns, vocabulary: Vocabulary, weighed: list[Column], refused: list[Column]
) -> ColumnLayout:
    table = columns.table
    weighed = [each for each in weighed if each not in refused]
    fitting = list(filter(_fits, weighed))
    fitting = [each for each in fitting if each.title.rank] or fitting
    ids = _best(table, [each for each in fitting if each.holds_ids], "concept ids")
    is_coded = [each for each in fitting if not each.holds_ids]
    titled = [each for each in weighed if not each.holds_ids and each.title.rank >= NAMED]
    meant = [c for c in weighed if c.holds_ids and c.title.rank >= NAMED]
    if not ids and "conceptcode" in table.keys:  # Rows of another site's CONCEPT keep their ids.
        ids = [each for each in _highest(meant) if columns.has_numbers(each.position)][:1]
    if ids and not any(_numbers_the_list(vocabulary, ids[0], each) for each in is_coded):
        return ColumnLayout(ids, _highest(is_coded or titled), refused)
    if codes := _best(table, is_coded, "codes"):
        # Beside a name, the other systems' codes of a row are the same concept again.
        if codes[0].title.rank == NAMED and codes[0].names is None:
            codes += [each for each in titled if each.title.is_system and each not in codes]
        return ColumnLayout(
            codes, [each for each in titled if each not in fitting + codes], refused
        )
    # Nothing fits. The titles say what was meant, and reading it will name the cause.
    coded = _highest(titled or [c for c in weighed if c.title.rank and c.evidence.is_denied])
    is_numbers = not table.rows or any(columns.has_numbers(each.position) for each in meant)
    if meant and (is_numbers or not coded):
        return ColumnLayout(_best(table, meant, "concept ids"), coded, refused)
    if coded:
        return ColumnLayout(coded, [], refused)
    raise NoSetsError(
        f"{table.source} has no column of concept ids or codes that this vocabulary knows. Title "
        f'one "concept_id" or "code", or name it with {option("column", "TITLE")}.'
    )


def _as_chosen(columns: Columns, column: Column) -> Column:
    """Numbers that the user points to are ids, unless they are better as codes."""
    if column.forced or column.title.rank >= NAMED or column.systems is not None:
        return column
    as_ids = columns.weighed(column.position, IDS)
    is_ids = as_ids.evidence.known > 0 and as_ids.evidence.known >= column.evidence.known
    return as_ids if is_ids and not column.evidence.beats(as_ids.evidence) else column


def _fits(column: Column) -> bool:
    evidence, title = column.evidence, column.title
    if title.rank >= NAMED:
        is_stated = column.forced or title.system.vocabularies or column.systems is not None
        is_denied = evidence.is_denied and not is_stated
        return evidence.known > 0 and not is_denied
    proof = max(evidence.agreeing * evidence.is_named, evidence.telling * (not evidence.is_denied))
    if title.rank == HINTED:
        is_stated = column.forced or column.systems is not None or column.has_dots
        is_known = 2 * evidence.known > len(evidence.found) and not column.holds_ids
        return proof > 0 or bool(is_stated and is_known and not evidence.is_denied)
    return 2 * proof > len(evidence.found) or proof > 5


def _highest(found: list[Column]) -> list[Column]:
    rank = max((each.title.rank for each in found), default=0)
    return [each for each in found if each.title.rank == rank]


def _best(table: InputTable, found: list[Column], what: str) -> list[Column]:
    """Those of the highest title. Several are read only where their titles tell them apart."""
    groups: dict[object, list[Column]] = defaultdict(list)
    for each in _highest(found):
        system = each.title.system
        groups[each.position if each.title.is_system else system[1:3]].append(each)
    best = []
    for rivals in groups.values():
        rivals = [each for each in rivals if each.evidence.is_named] or rivals
        widest = max(rivals, key=lambda each: len(each.evidence.rows))
        others = (each.evidence for each in rivals if each is not widest)
        if not all(each.known and each.rows <= widest.evidence.rows for each in others):
            titles = [table.label(each.position) for each in rivals]
            raise NoSetsError(
                f"{table.source} has several columns of {what} ({some(titles)}). Choose with "
                f"{option('column', titles[0])}, which may be repeated. If each is a set, give "
                f"{option('sets_by', EACH_COLUMN)}."
            )
        best.append(widest)
    return best


def _numbers_the_list(vocabulary: Vocabulary, ids: Column, codes: Column) -> bool:
    """Whether a column such as "concept_id" is some library's own, and an OMOP id by chance."""
    own, coded = ids.evidence, np.array(list(codes.evidence.rows), int)
    related = {*coded.tolist(), *vocabulary.maps_to.union(coded).tolist()}
    if not own.known or own.is_named or not related.isdisjoint(own.rows):
        return False
    repeats = 2 * len(own.rows) <= own.known and len(coded) > len(own.rows)
    domains = [set(vocabulary.domains.of(np.array(list(rows)))) for rows in (own.rows, related)]
    return codes.evidence.is_named or repeats or domains[0].isdisjoint(domains[1])


def _with_ranges(columns: Columns, weighed: list[Column]) -> list[Column]:
    """A column such as "end_code" joins the codes before it, if the values make ranges."""
    joined: list[Column] = []
    for column in weighed:
        starts = [each for each in joined if not each.holds_ids and each.end is None]
        starts.sort(key=lambda each: (each.title.says_start, each.title.rank > 0))
        if column.title.says_end and starts and _are_ranges(columns, starts[-1], column):
            start = starts[-1]
            title = start.title._replace(rank=max(start.title.rank, HINTED))
            joined[joined.index(start)] = columns.with_evidence(
                replace(start, title=title, end=column.position)
            )
        else:
            joined.append(column)
    return joined


def _are_ranges(columns: Columns, start: Column, end: Column) -> bool:
    rows = (columns.table.rows[row] for row in columns.filled[end.position])
    pairs = [(unguarded(cells[start.position]), unguarded(cells[end.position])) for cells in rows]
    ranges = sum(
        low[:1].isdigit() == high[:1].isdigit() and is_pattern(f"{low}-{high}")
        for low, high in pairs
    )
    is_alike = end.title.system.vocabularies in ((), start.title.system.vocabularies)
    return is_alike and 2 * ranges > len(pairs)

"""Seeds as people give them (ids, codes, words), and the standard concepts that they stand for."""

import re
from collections.abc import Sequence

import numpy as np

from conceptset.arrays import ABSENT, NO_ROWS, Flags, Rows, distinct, joined
from conceptset.errors import InputError, NotFoundError
from conceptset.formats.imported import some
from conceptset.formats.read.cells import split_codes
from conceptset.formats.read.code_lists import Code, coded_seed, look_up
from conceptset.reading.sources import Sources
from conceptset.search.concepts import Search
from conceptset.search.tokens import terms_of, words_of
from conceptset.vocabulary.codes import find_codes, vocabulary_named
from conceptset.vocabulary.relations import explain_value, replacements

#: Each seed in words is a search.
MAX_WORDED_SEEDS = 200
#: More notes of one kind than this become one.
MAX_LIKE_NOTES = 5


class SeedReader:
    """Reads the seeds of one query, and notes what it took them for."""

    def __init__(self, sources: Sources, search: Search) -> None:
        self._sources, self._search, self._vocabulary = sources, search, sources.vocabulary
        self.notes: list[str] = []

    def find(self, seeds: Sequence[int | str]) -> tuple[Rows, list[str]]:
        """The concepts given by id, code or exact name; and the words that are left to be read."""
        pieces = (piece for seed in seeds for piece in self._pieces(str(seed).strip()))
        texts = list(dict.fromkeys(filter(None, pieces)))
        found, worded = [self.by_ids([int(text) for text in texts if _is_id(text)])], []
        for text in texts:
            if not _is_id(text):
                if (rows := coded_seed(self._vocabulary, text)) is None:
                    worded.append(text)
                else:
                    found.append(rows)
        if len(worded) > MAX_WORDED_SEEDS:  # So many are bare codes, which need no search each.
            coded = look_up(self._vocabulary, list(map(Code, worded)), "The seeds")
            found.append(self._vocabulary.rows([each for ids in coded.values() for each in ids]))
            worded = [code.text for code, ids in coded.items() if not ids]
        if len(worded) > MAX_WORDED_SEEDS:
            raise InputError(
                f"At most {MAX_WORDED_SEEDS} seeds may be words. "
                "Give concept ids, or codes such as ICD10CM:E11.9."
            )
        named = {text: rows for text in worded if len(rows := self._named(text))}
        if len(named) > MAX_LIKE_NOTES:
            self.notes.append(f"{len(named):,} seeds were found by their exact name or code.")
        else:
            self.notes += [
                f'"{text}" was read as {self._label(rows[0])}.' for text, rows in named.items()
            ]
        rows = joined([*found, *named.values()])
        # A brand is no standard concept, and maps to none. Its name leads to its ingredients.
        is_brand = self._vocabulary.classes.among(rows, ["Brand Name"])
        left = [text for text in worded if text not in named]
        return rows[~is_brand], [*left, *self._vocabulary.names(rows[is_brand])]

    def by_ids(self, concept_ids: list[int]) -> Rows:
        rows = self._vocabulary.rows(concept_ids)
        if len(unknown := np.array(concept_ids)[rows == ABSENT]):
            raise NotFoundError(
                f"Not in this vocabulary ({self._vocabulary.version}): concept "
                f"{some(unknown.tolist())}. Check the id, or give a name or a code such as "
                "ICD10CM:E11.9."
            )
        return distinct(rows)

    def standard(self, rows: Rows, *, optional: bool = False) -> Rows:
        """What the rows stand for. Unless `optional`, it is an error if that is nothing."""
        is_usable = self.is_usable(rows)
        targets = {row: replacements(self._vocabulary, row) for row in rows[~is_usable].tolist()}
        mapped = [row for row, found in targets.items() if len(found)]
        if len(mapped) > MAX_LIKE_NOTES:
            self.notes.append(
                f"{len(mapped):,} non-standard seeds were mapped to standard concepts."
            )
        else:
            self.notes += [
                f"{self._label(row)} is not standard; "
                f"it maps to {some(map(self._label, targets[row].tolist()))}."
                for row in mapped
            ]
        standard = distinct(np.concatenate([rows[is_usable], *targets.values()]))
        # "History of event" would match every history of anything, so the source concept stays.
        valued = {row: why for row in targets if (why := explain_value(self._vocabulary, row))}
        for row, why in list(valued.items())[:MAX_LIKE_NOTES]:
            self.notes.append(f"{self._label(row)} stays as it is, though not standard. {why}")
        standard = joined([standard, np.array(list(valued), int)])
        if stranded := [
            row for row, found in targets.items() if not len(found) and row not in valued
        ]:
            labels = some(map(self._label, stranded))
            cause = f"Not standard, and mapped to no standard concept: {labels}."
            if not len(standard) and not optional:
                raise InputError(f"{cause} Search for a standard concept instead.")
            self.notes.append(cause)
        return standard

    def is_usable(self, rows: Rows) -> Flags:
        vocabulary = self._vocabulary
        is_target = vocabulary.is_standard[rows] | vocabulary.is_classification[rows]
        return is_target & vocabulary.is_valid[rows]

    def rejoin(self, arguments: list[str]) -> list[str]:
        """A shell splits `heart failure` as it does `asthma bronchitis`, but only one is a name."""
        are_words = all(re.fullmatch(r"[^\W\d]+(['-]\w+)*|\d\d?", word) for word in arguments)
        if len(arguments) < 2 or not are_words or arguments[0].isdigit():
            return arguments
        phrase = " ".join(arguments)
        if self._names_one(phrase):
            return [phrase]
        if all(map(self._names_one, arguments)):
            return arguments
        if any(word.isdigit() for word in arguments):  # type 2 diabetes
            return [phrase]
        raise InputError(
            f'Is that one seed or several? Write "{phrase}" or "{" or ".join(arguments)}", '
            "in quotes."
        )

    def _pieces(self, text: str) -> list[str]:
        """A list of ids or codes is several seeds. A first code's vocabulary holds for the rest."""
        pieces = [] if text.isdigit() else split_codes(text)
        if not pieces or vocabulary_named(self._vocabulary, pieces[0]):
            return [text]
        system, colon, _ = pieces[0].rpartition(":")
        return [piece if ":" in piece else system + colon + piece for piece in pieces]

    def _names_one(self, words: str) -> bool:
        return len(self._named(words)) > 0 or self._sources.is_name(*terms_of(words))

    def _named(self, text: str) -> Rows:
        """The concept that has just this code or this name, if there is one."""
        vocabulary, usage = self._vocabulary, self._sources.usage
        coded = find_codes(vocabulary, [text], None)[0]
        rows = self._search.ranked(text, usage, limit=MAX_LIKE_NOTES)
        for row, name in zip(rows.tolist(), vocabulary.names(rows), strict=True):
            is_same = row in coded or words_of(name) == words_of(text)
            if is_same and (
                self.is_usable(rows[rows == row])[0] or len(replacements(vocabulary, row))
            ):
                return np.array([row])
        return coded[:1] if any(map(str.isdigit, text)) else NO_ROWS

    def _label(self, row: int) -> str:
        vocabulary, rows = self._vocabulary, np.array([row])
        key = vocabulary.ids[row]
        if not vocabulary.is_standard[row]:
            key = f"{vocabulary.vocabularies.of(rows)[0]}:{vocabulary.codes(rows)[0]}"
        return f"{key} {vocabulary.names(rows)[0]}"


def _is_id(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 20 and int(text) < 2**63

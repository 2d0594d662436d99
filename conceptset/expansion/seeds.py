"""Seeds as people give them (ids, codes, words), and the standard concepts that they stand for."""

import re
from collections.abc import Sequence
from itertools import compress

import numpy as np

from conceptset.arrays import ABSENT, Flags, Rows, distinct
from conceptset.errors import InputError, NotFoundError
from conceptset.expansion.phrases import is_known_as, paraphrases
from conceptset.formats.code_lists import Code, coded_seed, look_up
from conceptset.formats.imported import some
from conceptset.formats.pasted import split_codes
from conceptset.model.exclusions import ruled_out
from conceptset.model.title import Title, parse_title
from conceptset.store.snapshot import Snapshot
from conceptset.vocabulary.codes import find_codes, vocabulary_named
from conceptset.vocabulary.relations import replacements

#: Each seed in words is a search.
MAX_WORDED_SEEDS = 200
WEIGHED_HITS = 10
#: More notes of one kind than this become one.
MAX_LIKE_NOTES = 5


class SeedReader:
    """Reads the seeds of one query, and notes what it took them for."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._vocabulary = snapshot, snapshot.vocabulary
        self.notes: list[str] = []
        #: The seeds in words that say more than the concepts that they found.
        self.titles: list[str] = []

    def find(self, seeds: Sequence[int | str]) -> Rows:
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
        return distinct(np.concatenate([*found, self.by_words(worded)]))

    def by_ids(self, concept_ids: list[int]) -> Rows:
        rows = self._vocabulary.rows(concept_ids)
        if len(unknown := np.array(concept_ids)[rows == ABSENT]):
            raise NotFoundError(
                f"Not in this vocabulary ({self._vocabulary.version}): concept "
                f"{some(unknown.tolist())}. Check the id, or give a name or a code such as "
                "ICD10CM:E11.9."
            )
        return distinct(rows)

    def by_words(self, texts: list[str], description: str = "") -> Rows:
        if len(texts) > MAX_WORDED_SEEDS:
            raise InputError(
                f"At most {MAX_WORDED_SEEDS} seeds may be words. "
                "Give concept ids, or codes such as ICD10CM:E11.9."
            )
        readings = [self._read(text, description) for text in texts]
        plain = sum(is_plain for _, _, is_plain in readings)
        if plain > MAX_LIKE_NOTES:
            self.notes.append(f"{plain:,} seeds were found by their exact name or code.")
        for text, (words, row, is_plain) in zip(texts, readings, strict=True):
            if not is_plain or plain <= MAX_LIKE_NOTES:
                self.notes.append(f'"{words}" was read as {self._label(row)}.')
            if words != text or not is_plain:
                self.titles.append(text)
        return distinct(np.array([row for _, row, _ in readings], int))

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
        if stranded := [row for row, found in targets.items() if not len(found)]:
            labels = some(map(self._label, stranded))
            cause = f"Not standard, and mapped to no standard concept: {labels}."
            if not len(standard) and not optional:
                raise InputError(
                    f"{cause} Choose a standard concept: `conceptset search` finds them."
                )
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
        return self._is_plain(words, self._search(words))

    def _read(self, text: str, description: str) -> tuple[str, int, bool]:
        """The words that found a concept, its row, and whether they are just its name or code.

        A title such as "malaise or fatigue" is no concept's name, but its first part may be.
        """
        title = parse_title(text, description)
        words, hits = text, {}
        for words in dict.fromkeys([text, title.whole, *title.parts]):
            if self._is_plain(words, hits := self._search(words)):
                return words, next(iter(hits)), True
            if hits := {row: hits[row] for row in self._not_ruled_out(title, list(hits))}:
                break
        meant = paraphrases(self._snapshot, title.whole, np.array(list(hits.values()), int))
        if allowed := self._not_ruled_out(title, meant.tolist()):
            return title.whole, allowed[0], False
        if hits:
            return words, next(iter(hits)), False
        raise NotFoundError(
            f"No concept matches {text!r}. Try other words, a code or a concept id."
        )

    def _not_ruled_out(self, title: Title, rows: list[int]) -> list[int]:
        """A search for "hepatitis, not viral" finds viral hepatitis first."""
        if not title.ruled_out:
            return rows
        return list(compress(rows, ~ruled_out(self._vocabulary, title, (), np.array(rows, int))))

    def _search(self, words: str) -> dict[int, int]:
        """The best hits, each with the first standard concept that it stands for."""
        usage = self._snapshot.counts.descendant_records
        rows = self._snapshot.search.ranked(words, usage)
        hits = [
            (row, target)
            for row, is_usable in zip(rows.tolist(), self.is_usable(rows), strict=True)
            for target in ([row] if is_usable else replacements(self._vocabulary, row)[:1].tolist())
        ]
        return dict(hits[:WEIGHED_HITS])

    def _is_plain(self, words: str, hits: dict[int, int]) -> bool:
        if not hits:
            return False
        index, (row, target) = self._snapshot.names.words, next(iter(hits.items()))
        is_code = row in find_codes(self._vocabulary, [words], None)[0]
        # Drug products and classes have no name index, and are not asked for in other words.
        return is_code or not len(index.texts.of(target)) or is_known_as(index, target, words)

    def _label(self, row: int) -> str:
        vocabulary, rows = self._vocabulary, np.array([row])
        key = vocabulary.ids[row]
        if not vocabulary.is_standard[row]:
            key = f"{vocabulary.vocabularies.of(rows)[0]}:{vocabulary.codes(rows)[0]}"
        return f"{key} {vocabulary.names(rows)[0]}"


def _is_id(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 20 and int(text) < 2**63

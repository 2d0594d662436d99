"""Medical dictionaries, whose expansions are added to the descriptions that use their terms."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptset.errors import InputError
from conceptset.formats.tables import read_table
from conceptset.search.tokens import lexicon
from conceptset.variables.reading import File
from conceptset.variables.task import Example, Task, Variable
from conceptset.variables.text import stop_words, words
from conceptset.vocabulary.concepts import Vocabulary

#: Expansions by term, a term being its `words` with spaces between.
Glossary = dict[str, list[str]]

MAX_TERM_WORDS, MAX_EXPANSIONS = 4, 3
TERM_COLUMNS = ("term", "abbreviation", "acronym")
EXPANSION_COLUMNS = ("expansion", "meaning", "definition")


def abbreviations() -> Glossary:
    """The model-labelled list that search uses."""
    listed = lexicon("abbreviations")
    return _glossary((term, meaning) for term, *meanings in listed for meaning in meanings)


def read_glossary(file: File) -> Glossary:
    table = read_table(file.data, file.name, TERM_COLUMNS)
    terms, expansions = table.column(*TERM_COLUMNS), table.column(*EXPANSION_COLUMNS)
    if not terms or not expansions:
        raise InputError(f"{table.source} needs the columns term and expansion, and a row.")
    return _glossary(zip(terms, expansions, strict=True))


def synonyms(vocabulary: Vocabulary, task: Task) -> Glossary:
    """The name of each concept that has one of the task's terms as a synonym."""
    variables = [*task.variables, *(example.variable for example in task.examples)]
    terms = pa.array({term for variable in variables for term in _terms(variable)}, pa.string())
    spaced = pc.replace_substring_regex(vocabulary.synonym_names, r"[^\pL\pN]+", " ")
    is_used = pc.is_in(pc.utf8_trim_whitespace(pc.utf8_lower(spaced)), terms).to_numpy(False)
    links = vocabulary.synonyms
    slots = np.flatnonzero(is_used[links.targets])
    names = vocabulary.names(np.searchsorted(links.starts, slots, "right") - 1)
    found = vocabulary.synonym_names.take(links.targets[slots]).to_pylist()
    return _glossary(zip(found, names, strict=True))


def expand(variables: Sequence[Variable], glossary: Glossary) -> list[Variable]:
    expanded = []
    for variable in variables:
        found = dict.fromkeys(text for term in _terms(variable) for text in glossary.get(term, ()))
        expanded.append(replace(variable, description=" - ".join([variable.text, *found])))
    return expanded


def expand_task(task: Task, glossary: Glossary) -> Task:
    taught = expand([example.variable for example in task.examples], glossary)
    examples = [Example(v, e.label) for v, e in zip(taught, task.examples, strict=True)]
    return Task(expand(task.variables, glossary), examples, task.classes)


def _terms(variable: Variable) -> Iterator[str]:
    found = words(variable.text)
    for start in range(len(found)):
        for stop in range(start + 1, min(start + MAX_TERM_WORDS, len(found)) + 1):
            yield " ".join(found[start:stop])


def _glossary(entries: Iterable[tuple[str, str]]) -> Glossary:
    glossary: Glossary = {}
    for spelling, expansion in entries:
        term = " ".join(words(spelling))
        # Dictionaries are often in capitals, so "OR" and "IN" cannot be told from the words.
        if len(term) > 1 and term not in stop_words() and expansion:
            glossary.setdefault(term, []).append(expansion)
    return {term: list(dict.fromkeys(found))[:MAX_EXPANSIONS] for term, found in glossary.items()}

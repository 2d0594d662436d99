"""Invented names that look like a vocabulary's: long, and sharing words with their parents."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptset.arrays import Ints

_SYLLABLES = pa.array(
    [
        onset + vowel
        for onset in [*"bcdfghlmnprstvz", "br", "ch", "pl", "st", "tr"]
        for vowel in "aeiou"
    ]
)
QUALIFIERS = (
    *("Neonatal", "Secondary", "Acute", "Chronic", "Recurrent", "Congenital", "Bilateral", "Mild"),
    *("Severe", "Primary", "Left", "Right", "Diffuse", "Focal", "Familial", "Early", "Late"),
    *("Partial", "Complete", "Atypical", "Juvenile", "Persistent", "Transient", "Induced"),
)
_LINKS = ("of", "with", "due to", "in", "without")
_UNITS = ("MG", "MG/ML", "MCG", "UNT")
#: Routes are numbered from 0, which is oral.
ROUTE_OF_FORM = {
    "Oral Tablet": 0,
    "Oral Capsule": 0,
    "Injectable Solution": 1,
    "Topical Cream": 2,
    "Oral Solution": 0,
}


def join(*parts: pa.Array | str, separator: str = " ") -> pa.Array:
    return pc.binary_join_element_wise(*parts, separator)


def text(numbers: Ints) -> pa.Array:
    return pa.array(numbers).cast(pa.string())


def cycle(choices: tuple[str, ...], numbers: Ints) -> pa.Array:
    return pa.array(choices).take(numbers % len(choices))


def coin(numbers: Ints, endings: tuple[str, ...]) -> pa.Array:
    """A word for each number: the same for the same, and different below a million."""
    scrambled = (numbers.astype(np.int64) * 618_037 + 271_828) % 100**3
    syllables = [_SYLLABLES.take(scrambled // 100**place % 100) for place in range(3)]
    return join(*syllables, cycle(endings, numbers), separator="")


def refine(rng: np.random.Generator, parents: pa.Array, numbers: Ints) -> pa.Array:
    """Clinical names one level down. Siblings have different `numbers`."""
    qualified = join(cycle(QUALIFIERS, numbers), pc.utf8_lower(parents))
    sites = coin(rng.zipf(1.15, len(numbers)) % 20_000, ("l", "x", "m", "s"))
    located = join(parents, cycle(_LINKS, rng.integers(len(_LINKS), size=len(numbers))), sites)
    return pc.if_else(rng.random(len(numbers)) < 0.6, qualified, located)


def product(rng: np.random.Generator, kind: str, parents: pa.Array, ranks: Ints) -> pa.Array:
    """The names of drugs of one concept class, as RxNorm builds them from their parents'."""
    makers = pc.utf8_capitalize(coin(rng.integers(30_000, size=len(ranks)), ("x", "n", "l")))
    if kind == "Clinical Drug Comp":
        return join(parents, text(5 * (ranks + 1)), cycle(_UNITS, ranks))
    if kind == "Clinical Drug":
        return join(parents, cycle(tuple(ROUTE_OF_FORM), ranks))
    if kind == "Branded Drug":
        return join(parents, join("[", makers, "]", separator=""))
    return join(parents, "Box of", text(7 * (ranks + 1)), "by", makers)

"""The concepts that are scored for one query, and the part of the hierarchy that joins them."""

from dataclasses import dataclass

from conceptset.arrays import Flags, Floats, Ints, Links, Rows


@dataclass(frozen=True)
class Candidates:
    """Concepts by ascending row. Other arrays align with `rows`, or hold positions in it."""

    rows: Rows
    #: Whether the seeds were given, and so are sure. If not, they were read from the name.
    has_seeds: bool
    is_seed: Flags
    is_inside: Flags
    #: How strongly the sources agreed on the concept.
    retrieval: Floats
    #: One, plus the concepts under it that are not candidates and so follow it.
    weights: Ints
    #: Every pair of a candidate and another that is its ancestor.
    lower: Ints
    upper: Ints
    levels: Ints
    #: The nearest candidates above each, and an order in which those come first.
    parents: Links
    top_down: Ints

    @property
    def is_given(self) -> Flags:
        return self.is_seed & self.has_seeds

    def __len__(self) -> int:
        return len(self.rows)

"""The options that settle how a file is read. Apart from the reader, so that --help stays quick."""

from collections.abc import Sequence
from typing import NamedTuple


class Choices(NamedTuple):
    """What settles a file that can be read in several ways."""

    #: The titles of the columns that hold the concepts.
    columns: Sequence[str] = ()
    #: The codes' vocabulary, or OMOP for concept ids.
    code_system: str | None = None
    #: The title of the column that splits the rows into sets, or "none".
    sets_by: str | None = None
    #: A library keeps a set whose ids are all unknown, since a later vocabulary may have them.
    keeps_unknown_ids: bool = False


NO_CHOICES = Choices()


def option(name: str, value: object) -> str:
    """An option as a message names it, for the command line, Python and HTTP alike."""
    return f"--{name.replace('_', '-')} {value} (`{name}` in Python and the API)"

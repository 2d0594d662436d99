"""The options that settle how a file is read. Apart from the reader, so that --help stays quick."""

from collections.abc import Sequence
from typing import NamedTuple


class Choices(NamedTuple):
    """What settles a file that can be read in several ways."""

    #: The titles, or the positions from 0, of the columns that hold the concepts.
    columns: Sequence[str | int] = ()
    #: The codes' vocabulary, or OMOP for concept ids.
    code_system: str | None = None
    #: The title of the column that splits the rows into sets, "none", or EACH_COLUMN.
    sets_by: str | None = None
    #: A library keeps a set whose ids are all unknown, since a later vocabulary may have them.
    keeps_unknown_ids: bool = False


NO_CHOICES = Choices()
#: For a table that has a column of concepts for each set.
EACH_COLUMN = "columns"


def option(name: str, value: object) -> str:
    """An option as a message names it, for the command line, Python and HTTP alike."""
    return f"--{name.replace('_', '-')} {value} (`{name}` in Python and the API)"

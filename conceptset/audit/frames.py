"""Results as data frames, for a notebook."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any

import pyarrow as pa

if TYPE_CHECKING:
    from pandas import DataFrame


class Tabular:
    """A result that a notebook shows as a table."""

    __slots__ = ()

    def to_frame(self) -> "DataFrame":
        raise NotImplementedError

    def __repr__(self) -> str:
        """Its plain fields, and how long its lists are."""
        shown = [
            f"{name}=[{len(value):,}]" if isinstance(value, list) else f"{name}={value!r}"
            for name in field_names(type(self))
            if not is_dataclass(value := getattr(self, name))
        ]
        return f"<{type(self).__name__} {' '.join(shown)}>"

    def _repr_html_(self) -> str | None:
        return self.to_frame()._repr_html_()


def frame(columns: Mapping[str, Sequence[Any]] | pa.Table) -> "DataFrame":
    try:
        import pandas
    except ImportError:
        raise ImportError("Data frames need pandas: `pip install pandas`.") from None
    # Nullable, so that a suppressed count does not turn its column into floats.
    return pa.table(columns).to_pandas(types_mapper={pa.int64(): pandas.Int64Dtype()}.get)


def columns_of(records: Sequence[Any], names: Iterable[str]) -> dict[str, list[Any]]:
    """The named attributes of each record. A record that is None has none."""
    return {name: [each and getattr(each, name) for each in records] for name in names}


def field_names(kind: type) -> list[str]:
    return [field.name for field in fields(kind)]

"""Finds the CDM's tables, and gives their columns the names that the templates use."""

from conceptset.errors import WarehouseError
from conceptset.warehouse.cdm import COLUMNS, OPTIONAL_COLUMNS
from conceptset.warehouse.engines.engine import Engine, Places, spellings
from conceptset.warehouse.templates import quoted


def find_tables(engine: Engine, places: Places) -> dict[str, str]:
    """Each table that exists, as a subquery of the columns that we read."""
    found = engine.open_view(places)
    return {table: _subquery(engine, table, relation) for table, relation in found.items()}


def _subquery(engine: Engine, table: str, relation: str) -> str:
    kinds, place = COLUMNS[table], f"{table.upper()} in {engine.name}"
    with engine.reading(table.upper()):
        present = spellings(engine.columns(relation, table.upper()), kinds, place)
    if missing := [name for name in kinds if name not in (*present, *OPTIONAL_COLUMNS)]:
        raise WarehouseError(
            f"{place} has no column {' or '.join(missing)}. Add it, as CDM 5.3 and 5.4 define it."
        )
    columns = (
        f"{quoted(present[name]) if name in present else f'CAST(NULL AS {kind})'} AS {name}"
        for name, kind in kinds.items()
    )
    return f"(SELECT {', '.join(columns)} FROM {relation})"

"""The warehouse's SQL as text, for a database administrator to review or to run."""

from conceptset.errors import InputError
from conceptset.vocabulary.tables import SCHEMAS
from conceptset.warehouse.cdm import AGGREGATES, EVENT_TABLES
from conceptset.warehouse.templates import (
    DIALECTS,
    event_rows,
    qualified,
    render,
    translate,
    vocabulary_rows,
)

#: Other names by which sites know their warehouse.
_NAMES = DIALECTS | {"postgres": "postgres", "sqlserver": "tsql", "tsql": "tsql"}


class Scripts:
    """Queries by name, in one dialect, for a CDM that has the given event tables."""

    def __init__(
        self, dialect: str, schema: str | None, vocabulary_schema: str | None, tables: list[str]
    ) -> None:
        name = "".join(filter(str.isalpha, dialect.lower()))
        if name not in _NAMES:
            raise InputError(f"There is no dialect {dialect}. Choose from {', '.join(DIALECTS)}.")
        self._tables = [table.lower() for table in tables] or list(EVENT_TABLES)
        if unknown := [table for table in self._tables if table not in EVENT_TABLES]:
            raise InputError(
                f"{unknown[0]} is not an event table. Choose from {', '.join(EVENT_TABLES)}."
            )
        self._dialect = _NAMES[name]
        self._relations = {table: qualified(schema, table) for table in self._tables}
        self._relations |= {name: qualified(vocabulary_schema or schema, name) for name in SCHEMAS}

    def aggregates(self, threshold: int) -> dict[str, str]:
        """The queries whose answers `import_counts` takes."""
        values = {"threshold": threshold, "supplied_lineage": None, "for_export": True}
        return self._translated(
            {name: render(name, self._dialect, self._relations, **values) for name in AGGREGATES}
        )

    def streamed(self) -> dict[str, str]:
        """What a refresh runs by default. `checksum` and `row_count` show one table of many."""
        dialect, relations = self._dialect, self._relations
        queries = {name: vocabulary_rows(name, relations[name], dialect) for name in SCHEMAS}
        queries["checksum"] = render(
            "checksum", dialect, rows=queries["concept"], columns=SCHEMAS["concept"].names
        )
        queries["row_count"] = render(
            "row_count", dialect, relation=relations[self._tables[0]], column="person_id"
        )
        queries |= {name: event_rows(name, relations[name], dialect) for name in self._tables}
        return self._translated(queries)

    def _translated(self, queries: dict[str, str]) -> dict[str, str]:
        return {name: translate(sql, self._dialect) + ";\n" for name, sql in queries.items()}

"""Errors whose message is written for the user: it names the cause and the remedy."""


class ConceptsetError(Exception):
    """Shown as one message, never as a traceback."""


class InputError(ConceptsetError):
    """A query, file or setting cannot be used as it is."""


class NotFoundError(InputError):
    """Something asked for by id or name does not exist."""


class LimitError(InputError):
    """An input is past a stated limit of size or nesting."""


class ForbiddenError(InputError):
    """The work is someone else's."""


class ConflictError(ConceptsetError):
    """The change would overwrite someone else's work."""


class WarehouseError(ConceptsetError):
    """The CDM cannot be reached or read."""


class AssistantError(ConceptsetError):
    """The language model gave no reply that can be used."""


class StoreError(ConceptsetError):
    """A snapshot or the saved work is missing, damaged or cannot be written."""


class OutdatedSnapshotError(StoreError):
    """A snapshot was built by other code, whose indexes and model this one cannot use."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"The snapshot is from another release of conceptset. {cause} "
            "Run `conceptset snapshots upgrade`, which needs no warehouse."
        )


class GateError(ConceptsetError):
    """A new snapshot was built, but looks worse than the current one and was not promoted."""

"""A refresh that runs every stage, but briefly. `python -m tests.brief` is the command so cut."""

from unittest import mock

from conceptset.cli.main import main

SHORTCUTS = {
    "conceptset.catalogue.index.shipped_entries": list,
    "conceptset.features.pair.embedding.WALKS_PER_CONCEPT": 2,
    "conceptset.training.related.SMALL_VOCABULARY": 0,
    "conceptset.training.related.MAX_SEEDS": 20,
    "conceptset.training.trainer.MAX_SETS": 4,
}


def take_shortcuts():
    """For as long as the process lives."""
    for name, value in SHORTCUTS.items():
        mock.patch(name, value).start()


if __name__ == "__main__":
    take_shortcuts()
    main()

"""The forests that score a candidate: one for a branch's entry into a set, one for keeping it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from conceptset.model.forest import Forest

#: The shipped model, which `conceptset.training.prior` trains.
PRIOR = Path(__file__).parent / "prior"
#: A query with seeds, and a name alone, have forests of their own.
TASKS = ("seeded", "named")
#: In the place of a domain: the shipped forests, for a domain in which a site has too few sets.
ANY = "any"
MEASURES = ("f1", "precision", "recall")


@dataclass(frozen=True)
class Forests:
    entry: Forest
    keep: Forest


@dataclass(frozen=True)
class SetModel:
    #: By domain and task.
    forests: dict[tuple[str, str], Forests]

    @classmethod
    def open(cls, folder: Path, names: Sequence[str]) -> Self:
        keys = (path.name.split(".")[:2] for path in sorted(folder.glob("*.entry.npz")))
        return cls(
            {
                (domain, task): Forests(
                    *(
                        Forest.open(folder / f"{domain}.{task}.{part}.npz", names)
                        for part in ("entry", "keep")
                    )
                )
                for domain, task in keys
            }
        )

    def save(self, folder: Path, names: Sequence[str]) -> None:
        for (domain, task), forests in self.forests.items():
            for part, forest in vars(forests).items():
                forest.save(folder / f"{domain}.{task}.{part}.npz", names)


def open_sense_forests(folder: Path, names: Sequence[str]) -> dict[str, Forest]:
    return {each: Forest.open(folder / f"sense.{each}.npz", names) for each in MEASURES}


def save_sense_forests(forests: dict[str, Forest], folder: Path, names: Sequence[str]) -> None:
    for measure, forest in forests.items():
        forest.save(folder / f"sense.{measure}.npz", names)

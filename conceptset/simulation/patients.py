"""Simulated patients: each has a few diseases that go together, and visits about them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from conceptset.arrays import Floats, Ints
from conceptset.progress import track
from conceptset.simulation.tables import CdmWriter

#: For each domain: its table, the prefix of its concept columns, and its date column.
EVENT_TABLES = {
    "Condition": ("condition_occurrence", "condition", "condition_start_date"),
    "Drug": ("drug_exposure", "drug", "drug_exposure_start_date"),
    "Procedure": ("procedure_occurrence", "procedure", "procedure_date"),
    "Measurement": ("measurement", "measurement", "measurement_date"),
    "Observation": ("observation", "observation", "observation_date"),
    "Device": ("device_exposure", "device", "device_exposure_start_date"),
}
PERSONS_A_BATCH = 10_000
EVENTS_A_VISIT = 5
DISEASES_A_PERSON = 8
FIRST_DAY, DAYS = np.datetime64("2010-01-01"), 15 * 365


@dataclass(frozen=True)
class Recorded:
    """The concepts that appear in records. The arrays align."""

    concept_ids: Ints
    source_ids: Ints
    #: Positions in EVENT_TABLES.
    tables: Ints
    #: Concepts of one disease tend to share a visit.
    diseases: Ints
    frequencies: Floats


class _Clinic:
    """Draws diseases for persons, and concepts for diseases."""

    def __init__(self, rng: np.random.Generator, recorded: Recorded) -> None:
        self._rng = rng
        self._order = np.argsort(recorded.diseases, kind="stable")
        self._running = np.cumsum(recorded.frequencies[self._order] / recorded.frequencies.sum())
        last = np.flatnonzero(np.diff(recorded.diseases[self._order], append=-1))
        self._ends = self._running[last]
        self._starts = np.r_[0, self._ends[:-1]]
        self._comorbidities = self._any_diseases((len(last), 3))

    def _any_diseases(self, shape: tuple[int, int]) -> Ints:
        return np.searchsorted(self._starts, self._rng.random(shape), "right") - 1

    def diseases(self, persons: int) -> Ints:
        diseases = self._any_diseases((persons, DISEASES_A_PERSON))
        usual = self._comorbidities[diseases[:, :1], self._rng.integers(3, size=diseases.shape)]
        follows = self._rng.random(diseases.shape) < 0.5
        follows[:, 0] = False
        return np.where(follows, usual, diseases)

    def concepts(self, diseases: Ints) -> Ints:
        """Positions in `Recorded`. One event in ten has nothing to do with its visit."""
        draw = self._rng.random(len(diseases))
        within = self._starts[diseases] + draw * (self._ends - self._starts)[diseases]
        draw = np.where(self._rng.random(len(diseases)) < 0.1, draw, within)
        return self._order[np.searchsorted(self._running[:-1], draw)]


def write_patients(
    cdm: CdmWriter, rng: np.random.Generator, recorded: Recorded, persons: int, events: int
) -> None:
    """About `events` events. One person in 20,000 has 200 times the mean, and at least one does."""
    clinic = _Clinic(rng, recorded)
    mean = events / persons
    next_visit = next_event = 1
    for first in track(range(0, persons, PERSONS_A_BATCH), "Simulating patients"):
        person_ids = np.arange(first, min(first + PERSONS_A_BATCH, persons)) + 1
        loads = np.minimum(rng.lognormal(np.log(mean) - 0.5, 1, len(person_ids)), 200 * mean)
        loads[person_ids % 20_000 == 1] = min(200 * mean, events / 50)
        visits = np.maximum(np.rint(loads / EVENTS_A_VISIT), 1).astype(np.int64)
        owners = np.repeat(np.arange(len(person_ids)), visits)
        arrivals = rng.integers(DAYS, size=len(person_ids))[owners]
        days = FIRST_DAY + rng.integers(arrivals, DAYS + 1)
        visit_ids = next_visit + np.arange(len(owners))
        _write_persons(cdm, rng, person_ids)
        _write_visits(cdm, visit_ids, person_ids[owners], days)

        troubles = np.minimum(rng.geometric(0.4, len(owners)), DISEASES_A_PERSON) - 1
        reasons = clinic.diseases(len(person_ids))[owners, troubles]
        visit = np.repeat(np.arange(len(owners)), 1 + rng.poisson(EVENTS_A_VISIT - 1, len(owners)))
        drawn = clinic.concepts(reasons[visit])
        unmapped, unvisited = rng.random((2, len(visit))) < 0.01
        for number, (table, prefix, date_column) in enumerate(EVENT_TABLES.values()):
            at = np.flatnonzero(recorded.tables[drawn] == number)
            concepts = np.where(unmapped[at], 0, recorded.concept_ids[drawn[at]])
            columns = {
                f"{table}_id": next_event + at,
                "person_id": person_ids[owners[visit[at]]],
                f"{prefix}_concept_id": concepts,
                date_column: days[visit[at]],
                "visit_occurrence_id": pa.array(visit_ids[visit[at]], mask=unvisited[at]),
                f"{prefix}_source_concept_id": recorded.source_ids[drawn[at]],
            }
            cdm.add(table, **columns)
        next_visit, next_event = next_visit + len(owners), next_event + len(visit)


def _write_persons(cdm: CdmWriter, rng: np.random.Generator, person_ids: Ints) -> None:
    years = rng.integers(1930, 2010, len(person_ids), np.int32)
    cdm.add("person", person_id=person_ids, gender_concept_id=0, year_of_birth=years)


def _write_visits(cdm: CdmWriter, visit_ids: Ints, person_ids: Ints, days: np.ndarray) -> None:
    cdm.add(
        "visit_occurrence",
        visit_occurrence_id=visit_ids,
        person_id=person_ids,
        visit_concept_id=0,
        visit_start_date=days,
        visit_end_date=days,
    )

import os

import numpy as np
import pyarrow as pa
import pytest

from conceptset.warehouse.counting.spool import Spool

PERSON = 918_273_645_501


def on_disk(spool):
    return os.pread(spool._file.fileno(), 1 << 20, 0)


def test_arrays_come_back_from_memory_and_from_disk(tmp_path):
    random, spool = np.random.default_rng(0), Spool(tmp_path, 1000)
    shapes = [(5, 20), (5, 20), (300, 2), (0, 8), (1,)]
    arrays = [random.integers(2**31, size=shape) for shape in shapes]
    arrays.append(arrays[2].astype(np.int32)[::2])
    kept = [spool.keep(array) for array in arrays]
    assert [give() is array for give, array in zip(kept[:2], arrays, strict=False)] == [True, False]
    for give, array in reversed([*zip(kept, arrays, strict=True)] * 2):
        np.testing.assert_array_equal(give(), array, strict=True)


def test_what_is_on_disk_has_no_name_and_cannot_be_read(tmp_path):
    rows = np.array([PERSON, 5, 7])
    assert rows[0].tobytes() in pa.compress(rows, "lz4", asbytes=True), "packing hides nothing"
    spools = Spool(tmp_path, 0), Spool(tmp_path, 0)
    for spool in spools * 2:
        spool.keep(rows)
    first, second = map(on_disk, spools)
    assert first and rows[0].tobytes() not in first
    assert first != second, "each spool has its own key"
    assert first[: len(first) // 2] != first[len(first) // 2 :], "each array has its own nonce"
    assert not list(tmp_path.iterdir())


def test_the_disk_is_given_back_with_the_last_array(tmp_path):
    spool = Spool(tmp_path, 0)
    kept, descriptor = spool.keep(np.arange(3)), spool._file.fileno()
    del spool
    assert kept().tolist() == [0, 1, 2]
    del kept
    with pytest.raises(OSError, match="Bad file descriptor"):
        os.fstat(descriptor)

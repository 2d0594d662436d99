import numpy as np
from numba import njit

from conceptset.features.lanes import LANES, least, load, most, store, where, zip_high, zip_low


@njit
def apply_all(data, out):
    x, y = load(data, 1), load(data, LANES + 1)
    results = (x + y, x - 200, x & y, x | y, x == y, x > y, x >= y, least(x, y), most(x, y))
    for row, lanes in enumerate((*results, where(x > 127, y, 9), zip_low(x, y), zip_high(x, y))):
        store(out, row * LANES, lanes)


def test_lanes_behave_as_arrays_of_unsigned_bytes():
    data = np.random.default_rng(0).choice(np.uint8([0, 1, 127, 128, 255]), 2 * LANES + 1)
    x, y = data[1:].reshape(2, LANES)
    out = np.empty((12, LANES), np.uint8)
    apply_all(data, out)
    expected = [x + y, x - 200, x & y, x | y, 255 * (x == y), 255 * (x > y), 255 * (x >= y)]
    expected += [np.minimum(x, y), np.maximum(x, y), np.where(x > 127, y, 9)]
    np.testing.assert_array_equal(out, [*expected, *np.column_stack([x, y]).reshape(2, LANES)])

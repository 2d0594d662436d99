"""Links packed into one integer each, so that tens of millions sort in place."""

import numpy as np

from conceptset.arrays import Ints, Links

_ROW_BITS, _VALUE_BITS = 26, 11
MAX_ROWS, MAX_VALUE = 2**_ROW_BITS, 2**_VALUE_BITS - 1


def pack(sources: Ints, targets: Ints, values: Ints | int = 0) -> Ints:
    """Keys that sort by source, then target, then value."""
    keys = sources.astype(np.int64)
    keys <<= _ROW_BITS
    keys |= targets
    keys <<= _VALUE_BITS
    keys |= values
    return keys


def sources_of(keys: Ints) -> Ints:
    return (keys >> (_ROW_BITS + _VALUE_BITS)).astype(np.int32)


def targets_of(keys: Ints) -> Ints:
    return (keys >> _VALUE_BITS).astype(np.int32) & (MAX_ROWS - 1)


def values_of(keys: Ints) -> Ints:
    return keys.astype(np.int16) & MAX_VALUE


def merge(parts: list[Ints]) -> Ints:
    """The distinct keys of all parts, ascending. Empties `parts` to free their memory."""
    keys = np.concatenate([np.empty(0, np.int64), *parts])
    parts.clear()
    keys.sort()
    first = np.ones(len(keys), bool)
    first[1:] = keys[1:] != keys[:-1]
    return keys if first.all() else keys[first]


def lowest_of_each_pair(keys: Ints) -> Ints:
    """Of merged keys that differ only in value, the first."""
    first = np.ones(len(keys), bool)
    first[1:] = (keys[1:] ^ keys[:-1]) > MAX_VALUE
    return keys if first.all() else keys[first]


def reverse(keys: Ints) -> Ints:
    """The same links from target to source, ascending."""
    turned = pack(targets_of(keys), sources_of(keys), values_of(keys))
    turned.sort()
    return turned


def to_links(keys: Ints, size: int) -> Links:
    """Merged keys as links out of `size` sources."""
    starts = np.searchsorted(keys, np.arange(size + 1) << (_ROW_BITS + _VALUE_BITS))
    return Links(starts, targets_of(keys))

"""Returns freed memory to the system, after a stage or a snapshot is done with."""

import ctypes
import gc

import pyarrow as pa


def give_back_memory() -> None:
    """Mapped arrays may hang in cycles, and both allocators keep the pages that were freed."""
    gc.collect()
    pa.default_memory_pool().release_unused()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # Only glibc has it.
        trim(0)

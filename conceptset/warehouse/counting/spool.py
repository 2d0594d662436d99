"""Holds arrays until they are wanted: in memory up to a limit, and past it sealed on disk."""

import os
import tempfile
import weakref
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from conceptset.arrays import Ints

#: Gives an array back, as often as it is called and on any thread. Do not change that array.
Kept = Callable[[], Ints]


class Spool:
    """The key is only ever in memory and the file has no name, so even a kill leaves nothing.

    The file's room is given back once the spool and all that it kept are dropped.
    """

    def __init__(self, folder: Path, memory_bytes: int) -> None:
        self._folder = folder
        self._room = memory_bytes
        self._cipher = AESGCM(AESGCM.generate_key(256))

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile(dir=self._folder, buffering=0)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def keep(self, array: Ints) -> Kept:
        """Call it from one thread at a time."""
        if array.nbytes <= self._room:
            self._room -= array.nbytes
            return lambda: array
        dtype, shape, size, offset = array.dtype, array.shape, array.nbytes, self._file.tell()
        nonce = offset.to_bytes(12)  # No two arrays begin at one place.
        packed = pa.compress(array.ravel(), "lz4", asbytes=True)
        unwritten = memoryview(self._cipher.encrypt(nonce, packed, None))
        length = len(unwritten)
        while unwritten:  # On a disk that fills up, a write is first cut short, and then fails.
            unwritten = unwritten[self._file.write(unwritten) :]

        def unseal() -> Ints:
            sealed = os.pread(self._file.fileno(), length, offset)
            plain = pa.decompress(self._cipher.decrypt(nonce, sealed, None), size, "lz4")
            return np.frombuffer(plain, dtype).reshape(shape)

        return unseal

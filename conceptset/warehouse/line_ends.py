"""Lets DuckDB read text that mixes Windows and Unix line ends.

Its own way to take such text also passes over stray separators and quotation marks in silence.
"""

import io
from datetime import UTC, datetime
from typing import Any

from fsspec import AbstractFileSystem


class UnixText(AbstractFileSystem):
    """Some text files of another file system, unpacked and with one kind of line end."""

    protocol = "unix"
    cachable = False

    def __init__(self, stored: AbstractFileSystem) -> None:
        super().__init__()
        self._stored = stored
        #: The files that are served. DuckDB must know the size of each in advance.
        self.served: dict[str, int] = {}

    def serve(self, path: str) -> None:
        with self._open(path) as file:
            self.served[path] = file.seek(2**63)

    def glob(self, path: str, **_: Any) -> list[str]:
        return [self._strip_protocol(path)]

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        return {"name": path, "type": "file", "size": self.served[self._strip_protocol(path)]}

    def modified(self, path: str) -> datetime:
        return datetime(2000, 1, 1, tzinfo=UTC)

    def _open(self, path: str, *_: Any, **__: Any) -> io.RawIOBase:
        compression = "gzip" if path.lower().endswith(".gz") else None
        # Latin-1 gives every byte back as it came.
        return _Bytes(self._stored.open(path, "rt", compression=compression, encoding="latin-1"))


class _Bytes(io.RawIOBase):
    def __init__(self, text: io.TextIOWrapper) -> None:
        self._text, self._position = text, 0

    def read(self, size: int = -1) -> bytes:
        data = self._text.read(size).encode("latin-1")
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if offset < self._position:
            self._position = self._text.seek(0)
        while self.read(min(offset - self._position, 1 << 24)):
            pass
        return self._position

    def close(self) -> None:
        self._text.close()

"""Files as bytes: reading, unpacking and packing them, within the stated limits."""

import gzip
import io
import logging
import sys
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import orjson

from conceptset.allowance import check_allowed
from conceptset.errors import InputError, LimitError, NotFoundError

MAX_BYTES = 128 << 20
MAX_ZIP_MEMBERS = 20_000
MAX_SETS = 20_000
MAX_ROWS = 1 << 20
#: Cells, JSON values or XML elements. These, more than bytes, decide what parsing costs.
MAX_VALUES = 5_000_000

log = logging.getLogger(__name__)

_ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError)


def check_limit(amount: int, limit: int, unit: str, source: str) -> None:
    if amount > limit:
        raise LimitError(f"{source} holds more than {limit:,} {unit}. Split it into smaller files.")
    check_allowed(amount, unit)


def read_file(path: Path) -> bytes:
    """The file's content, unpacked if its name ends in .gz."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        raise NotFoundError(f"{path} does not exist. Check the path.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {error}.") from None
    check_limit(len(data), MAX_BYTES, "bytes", str(path))
    return data


def decode(data: bytes, filename: str) -> str:
    """The text of any user's file. Ids and codes are ASCII, so another code page costs none."""
    remedy = 'Save it as UTF-8 text (in Excel, "CSV UTF-8").'
    if b"\0" in data:
        raise InputError(f"{filename} is not UTF-8 text. {remedy}")
    text = data.decode("utf-8-sig", "replace")
    check_allowed(sys.getsizeof(text), "bytes of text")  # One rare letter widens all the others.
    if "\ufffd" in text:
        log.warning("%r is not UTF-8, so some letters are lost. %s", filename, remedy)
    return text


def parse_json(text: str, filename: str) -> Any:
    check_limit(sum(map(text.count, ",[{")), MAX_VALUES, "values", filename)
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg:
            raise LimitError(f"{filename} is nested more than 1,024 levels deep.") from None
        place = f"line {error.lineno}" if "\n" in text.rstrip() else f"character {error.pos + 1}"
        raise InputError(
            f"{filename}, {place}, is not valid JSON: {error.msg}. Correct it, or export it again."
        ) from None


def is_zip(data: bytes) -> bool:
    return data.startswith((b"PK\3\4", b"PK\5\6"))


def unzip(
    data: bytes, filename: str, choose: Callable[[list[str]], list[str]] = list
) -> dict[str, bytes]:
    """The chosen members, in memory: nothing is written to disk."""
    check_limit(data.count(b"PK\1\2"), MAX_ZIP_MEMBERS, "files", filename)
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        members = [m for m in map(archive.getinfo, choose(archive.namelist())) if m.file_size]
        check_limit(sum(m.file_size for m in members), MAX_BYTES, "bytes unpacked", filename)
        return {member.filename: _unpack(archive, member, filename) for member in members}
    except _ZIP_DAMAGE:
        raise InputError(f"{filename} is damaged or cut short. Export it again.") from None


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo, filename: str) -> bytes:
    # zipfile stops at the declared size only for these two methods, and only if asked for a size.
    encrypted = member.flag_bits & 1
    if encrypted or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(f"{filename} has a password or an unusual compression. Unpack it first.")
    with archive.open(member) as file:
        return file.read(member.file_size)


def write_zip(members: Mapping[str, bytes], comment: str = "", compressed: bool = True) -> bytes:
    """The same members give the same bytes: each is dated 1980, whatever the system."""
    buffer, method = io.BytesIO(), zipfile.ZIP_DEFLATED if compressed else zipfile.ZIP_STORED
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = comment.encode()
        for name, content in members.items():
            member = zipfile.ZipInfo(name)
            member.create_system, member.external_attr = 3, 0o644 << 16
            archive.writestr(member, content, method)
    return buffer.getvalue()

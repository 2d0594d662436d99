"""Files past a limit are refused in a process whose memory and processor time are capped."""

import gzip
import struct
import subprocess
import sys

from conceptset.formats.files import MAX_BYTES, MAX_ROWS, MAX_VALUES, unzip, write_zip
from conceptset.formats.workbooks import write_xlsx

CAPPED_READER = """
import pathlib, resource, sys, psutil
from conceptset.errors import InputError
from conceptset.formats.files import read_file
from conceptset.formats.read.reader import read_sets

memory = psutil.Process().memory_info().vms + (600 << 20)
resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for path in sys.argv[1:]:
    try:
        print(read_sets(read_file(pathlib.Path(path)), path, vocabulary=None))
    except InputError as error:
        print(error)
"""


def workbook(rows, doctype=b""):
    parts = unzip(write_xlsx({"Sheet": [["concept_id"]]}), "sample")
    namespace = b"http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    sheet = b'%s<worksheet xmlns="%s"><sheetData>%s</sheetData></worksheet>'
    return write_zip(parts | {"xl/worksheets/sheet1.xml": sheet % (doctype, namespace, rows)})


def with_false_size(archive):
    size_at = archive.rindex(b"PK\1\2") + 24
    return archive[:size_at] + struct.pack("<I", 10) + archive[size_at + 4 :]


def test_files_past_a_limit_are_refused_within_the_caps(tmp_path):
    bomb = write_zip({"a.csv": b"1" * (MAX_BYTES + 1)})
    entities = b'<!DOCTYPE x [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;&a;">]>'
    wide_rows = b"".join(b'<row r="%d"><c r="XFD%d"><v>1</v></c></row>' % (n, n) for n in (1, 999))
    corner = b'<row><c r="%s"><v>1</v></c></row>'
    cases = {
        "long.gz": (gzip.compress(b"1" * (1 << 20)) * 1024, "134,217,728 bytes"),
        "bomb.zip": (bomb, "bytes unpacked"),
        "liar.zip": (with_false_size(bomb), "damaged"),
        "nested.zip": (write_zip({"a.zip": bomb}), "packed too"),
        "dense.zip": (write_zip({f"{n}.txt": b"1 " * MAX_ROWS for n in range(9)}), "numbers"),
        "many.zip": (write_zip({f"{n}.csv": b"1" for n in range(20_001)}), "20,000 files"),
        "deep.json": (b"[" * 100_000 + b"]" * 100_000, "1,024 levels"),
        "wide.json": (b"[" + b"[]," * MAX_VALUES + b"[]]", "5,000,000 values"),
        "long.csv": (b"concept_id\n" + b"1\n" * (MAX_ROWS + 1), "1,048,576 rows"),
        "wide.csv": (b"concept_id" + b"," * (MAX_VALUES + 1), "5,000,000 cells"),
        "padded.csv": (b"concept_id" + b"," * 10_000 + b"\n1" * 100_000, "5,000,000 cells"),
        "pasted.txt": (b"1 " * (MAX_ROWS + 1), "1,048,576 ids or codes"),
        "entities.xlsx": (workbook(b"<row>&b;</row>", entities), "XML entities"),
        "stray.xlsx": (workbook(corner % b"A1" + corner % b"XFD999999"), "stray cell"),
        "huge.xlsx": (workbook(corner % b"A1" + corner % b"CV999999"), "stray cell"),
        "far.xlsx": (workbook(b'<row r="999999999"><c><v>1</v></c></row>'), "not a readable"),
        "wide.xlsx": (workbook(wide_rows), "5,000,000 cells"),
    }
    for name, (data, _) in cases.items():
        (tmp_path / name).write_bytes(data)
    command = [sys.executable, "-c", CAPPED_READER, *cases]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    for (_, limit), message in zip(cases.values(), run.stdout.splitlines(), strict=True):
        assert limit in message

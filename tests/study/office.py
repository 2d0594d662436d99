"""People at work on a study of the diseases of `tests.clinic`."""

import io

import openpyxl

from conceptset.study.protocol import read_protocol
from conceptset.study.sheet_in import read_sheet
from conceptset.study.study import Study
from tests.clinic import LATER_ID
from tests.review.desk import Desk

HEADER = "name,role,description,seeds"
ROWS = (
    "Nasal cyst,indication,,",
    "Alphacillin,target,,",
    "Nasal ulcer,primary outcome,,",
    "Dermal edema,negative control,,",
)


def protocol(*rows):
    return "\n".join([HEADER, *(rows or ROWS)]).encode()


def filled(sheet, reviewer, verdicts):
    """`verdicts` are by set and concept: a verdict, and perhaps a comment."""
    book = openpyxl.load_workbook(io.BytesIO(sheet))
    book["Start"]["B3"] = reviewer
    table = book.worksheets[1]
    titles = [cell.value for cell in table[1]]
    for (name, concept), said in verdicts.items():
        listed = (
            row[0].row for row in table if (row[0].value, row[1].value.lower()) == (name, concept)
        )
        if (line := next(listed, None)) is None:
            table.cell(line := table.max_row + 1, 1, name)
            table.cell(line, 2, concept)
            table.cell(line, titles.index("Concept id") + 1, LATER_ID.get(concept))
        for column, text in enumerate([said] if isinstance(said, str) else said, 4):
            table.cell(line, column, text).data_type = "s"
    book.save(saved := io.BytesIO())
    return saved.getvalue()


class Office(Desk):
    def build(self, *rows, filename="protocol.csv", **options):
        found = read_protocol(protocol(*rows), filename)
        self.latest = Study.build(self.proposer, self.saved, "ann", found, **options)
        return self.latest

    @property
    def study(self):
        return Study(self.proposer, self.saved, "ann", self.latest.about.study_id)

    def line(self, name):
        return next(each for each in self.study.status().sets if each.name == name)

    def held(self, name):
        return self.members(self.line(name).draft_id)

    def kinds(self, name):
        return {flag.kind for flag in self.line(name).flags}

    def moved(self):
        return {each.name: each.message for each in self.latest.moved}

    def bring(self, sheet, reviewer, verdicts):
        data = filled(sheet, reviewer, verdicts)
        return self.study.take_sheets(read_sheet(data, "review.xlsx"))[0]

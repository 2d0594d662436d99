"""Shows an evaluation on the terminal, and saves it as JSON and as one self-contained page."""

import json
from pathlib import Path
from typing import Any

import jinja2
import rich.box
import rich.console
import rich.table

from conceptset.evaluation.report import sections
from conceptset.store.files import write_atomically

#: For output that is piped, where a wrapped cell would only get in the way.
PIPED_WIDTH = 170


def print_report(evaluation: dict[str, Any]) -> None:
    console = rich.console.Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = PIPED_WIDTH
    for section in sections(evaluation):
        console.print(section.title, style="bold underline")
        console.print(*section.paragraphs, sep="\n", end="\n\n")
        for table in (table for table in section.tables if not table.detail):
            grid = rich.table.Table(title=table.title, title_justify="left", box=rich.box.SIMPLE)
            for column in table.columns:
                grid.add_column(column, overflow="fold")
            for row in table.rows:
                grid.add_row(*row)
            console.print(grid)


def save_report(evaluation: dict[str, Any], folder: Path) -> None:
    write_atomically(folder / "report.json", report_json(evaluation))
    write_atomically(folder / "report.html", report_html(evaluation))


def report_json(evaluation: dict[str, Any]) -> str:
    return json.dumps(evaluation, indent=1, allow_nan=False)


def report_html(evaluation: dict[str, Any]) -> str:
    """A page with no script, which loads nothing."""
    from conceptset.evaluation.report_plots import plots  # matplotlib is slow to import.

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("conceptset.evaluation", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    page = templates.get_template("report.html.jinja")
    return page.render(evaluation=evaluation, sections=sections(evaluation), draw=plots)

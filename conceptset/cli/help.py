"""`conceptset --help`, with its commands in groups."""

from typing import Any

from typer.core import TyperGroup

#: The everyday commands come first: they are those that no group here names.
GROUPS = {
    "Work on existing sets": ("check", "compare", "codes", "optimize", "convert", "drift"),
    "Run a site": ("doctor", "refresh", "sql", "snapshots", "saved", "tokens", "export"),
    "Measure quality and speed": ("evaluate", "simulate"),
}


class GroupedCommands(TyperGroup):
    """Typer groups commands only in its boxed help, which is slow to start and hard to paste."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        later = {name for names in GROUPS.values() for name in names}
        everyday = [name for name in self.commands if name not in later]
        width = max(map(len, self.commands))
        for title, names in ({"Everyday commands": everyday} | GROUPS).items():
            with formatter.section(title):
                formatter.write_dl(
                    [
                        (name.ljust(width), self.commands[name].get_short_help_str(formatter.width))
                        for name in names
                    ]
                )

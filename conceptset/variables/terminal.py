"""The review loop on a terminal."""

import re
from difflib import get_close_matches

from conceptset.errors import ConflictError, InputError
from conceptset.variables.review import MappingReview, Progress
from conceptset.variables.steps import Step
from conceptset.variables.task import NO_CLASS, spelt_as

HELP = (
    "Type a number or a class's name; n for no class, s to skip, u to undo, "
    "c for the classes, g for groups that could be new classes, q to quit."
)
#: Answers for many variables at once can raise thousands of contradictions.
MAX_TOLD = 10


def converse(review: MappingReview, author: str) -> None:
    """Until the reviewer quits or input ends. Each answer is saved before the next question."""
    _say(*review.columns, *review.notes, HELP)
    told: list[object] = []
    while True:
        progress = review.progress()
        for group in progress.contradictions[-MAX_TOLD:]:
            if group not in told:
                told.append(group)
                given = [(review.task.variables[row], answer.label) for row, answer in group]
                labels = ", ".join(f"{v.id} is {label or 'in no class'}" for v, label in given)
                _say(f'These answers for "{given[0][0].text}" contradict each other: {labels}.')
        if not progress.mapping.questions:
            return _say("Every variable is answered.")
        row = progress.mapping.questions[0]
        _show(review, progress, row)
        try:
            reply = input("> ").strip()
            if reply == "q":
                return None
            _obey(review, progress, row, reply, author)
        except EOFError:
            return None
        except (InputError, ConflictError) as error:
            _say(str(error))


def _show(review: MappingReview, progress: Progress, row: int) -> None:
    variable = review.task.variables[row]
    source = filter(None, dict.fromkeys([variable.study, variable.id, variable.name]))
    _say("", f"[{len(progress.answers)} answered] {' '.join(source)}")
    _say(f"  {variable.text}")
    for number, (name, chance) in enumerate(progress.mapping.suggestions(row), 1):
        _say(f"  {number}. {name} ({_percent(chance)})")
    outside = _percent(progress.mapping.probabilities[row, 0])
    _say(f"  n. No class ({outside if progress.mapping.is_share_known else 'unknown'})")


def _obey(review: MappingReview, progress: Progress, row: int, reply: str, author: str) -> None:
    classes = progress.mapping.classes[1:]
    numbered = enumerate(progress.mapping.suggestions(row), 1)
    choices = {str(number): name for number, (name, _) in numbered} | {"n": NO_CLASS}
    if reply == "u":
        _say(f"Undid {review.undo(author).name(review.task.variables)}.")
    elif reply == "s":
        review.take(Step("skip", author, rows=[row]))
    elif reply == "c":
        _say(*sorted(classes))
    elif reply == "g":
        groups = review.new_classes()
        _say(*(f"{g.name} ({len(g.variable_ids)}): {'; '.join(g.examples)}" for g in groups))
    elif reply not in choices and (len(reply) < 2 or reply.isdigit() or not reply.isprintable()):
        _say(HELP)
    elif reply in choices or spelt_as(reply, classes) in classes or _confirmed(reply, classes):
        review.answer(review.task.variables[row].id, choices.get(reply, reply), author)


def _confirmed(name: str, classes: list[str]) -> bool:
    """So that a typing mistake does not start a class."""
    if similar := get_close_matches(name, classes):
        _say(f"Similar classes: {', '.join(similar)}")
    return input(f'Start the class "{name}"? [y/N] ').strip().lower() in ("y", "yes")


def _percent(chance: float) -> str:
    return ">99%" if chance > 0.99 else f"{chance:.0%}"


def _say(*lines: str) -> None:
    # A dictionary's text must not move the cursor or recolour the terminal.
    print(*(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line) for line in lines), sep="\n")

"""A set whose name was only guessed at. It says so wherever it goes, until a person approves it."""

import re
from dataclasses import dataclass

from conceptset.formats.imported import some
from conceptset.review.editor import Suggestions
from conceptset.review.work import Work

_MARK = re.compile(r" \(unapproved guess - taken for .*\)$", re.IGNORECASE)


@dataclass(frozen=True)
class Guess:
    words: str
    taken_for: str

    def __str__(self) -> str:
        return f'Nothing is called "{self.words}". The guess is "{self.taken_for}".'


def wording(work: Work) -> Work:
    """All that decides how it is read."""
    return work.model_copy(update={"answers": [], "remarks": []})


def guess_in(suggested: Suggestions, work: Work, earlier: Guess | None) -> Guess | None:
    """Better words do not end an `earlier` guess while the set has yet to follow them."""
    if work.imported or work.expression:
        return None
    if suggested.proposal is None:
        return earlier
    wanted = [it for it in suggested.proposal.reading if it.role == "wanted" and it.meaning]
    # Seeds say what the set is of. Without them the name does, or failing that the description.
    seeds = {str(each).casefold() for each in work.seeds}
    leading = [it for it in wanted if (it.text.casefold() in seeds if seeds else it.in_name)]
    leading = leading if seeds else leading or wanted
    guessed = [it for it in leading if it.guess]
    if earlier and (len(suggested.joining) or len(suggested.leaving)):
        return earlier
    if not guessed:
        return None
    return Guess(some(it.text for it in guessed), some(str(it.meaning) for it in guessed))


def marked(name: str, guess: Guess | None) -> str:
    """A name is the one thing that every file, and ATLAS after an import, shows of a set."""
    return f"{name} (unapproved guess - taken for {guess.taken_for})" if guess else name


def unmarked(name: str) -> str:
    return _MARK.sub("", name)

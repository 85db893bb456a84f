"""Prompts a player through the classes to teach, hands-free, and asks again for what went wrong."""

from collections.abc import Callable, Iterator, Sequence

from ..streams.errors import DownbowError
from ..streams.samples import Input
from ..streams.signals import REST
from ..streams.takes import Label
from .prompts import MOST_TRIES, Prompt, Prompter, follow
from .review import Reviewer, seconds_of

READY_S = 4.0
GETTING_GOING_S = 0.7  # after the bell; left out of the label
ENOUGH = 0.7  # of the time asked for
IGNORE = "Do what should be ignored: turn pages, tune, walk, take a bow"


def prompt_classes(
    names: Sequence[str],
    seconds: float,
    inputs: Iterator[Input],
    prompter: Prompter,
    reviewer: Reviewer,
    again: Callable[[], bool],
    reason: str = "",
) -> Iterator[list[Label]]:
    """Yield the good stretches of each class. `reason` says why these classes are asked for a second time.

    A class is prompted again if too little was good, or if `again()` says so during it or the pause that follows.
    """

    def show(prompt: Prompt) -> Label | None:
        span = None
        for item, span in follow([prompt], inputs, prompter):  # noqa: B007
            reviewer.push(item)
            if again():
                return None
        return span

    index, tries, done, repeat = 0, 0, None, bool(reason)
    while index < len(names) or done:
        name = names[index] if index < len(names) else None
        what = "things to ignore" if name == REST else name
        coming = f"{'Again' if tries or repeat else 'Next'}: {what}" if name else "Thank you"
        spoilt, reason = not show(Prompt(coming, READY_S if name else READY_S / 2, reason=reason)), ""
        if done and spoilt:
            index, tries, done = index - 1, 1, None
            continue
        if done:
            yield done
            done = None
        if name is None:
            return
        tries += 1
        if span := show(Prompt(IGNORE if name == REST else f"Play {name}", seconds + GETTING_GOING_S, name)):
            review = reviewer.review(Label(span.start_s + GETTING_GOING_S, span.end_s, name))
            if seconds_of(review.kept) >= ENOUGH * seconds:
                index, tries, done = index + 1, 0, review.kept
            elif tries >= MOST_TRIES:
                raise DownbowError(review.fault)
            else:
                reason = review.fault

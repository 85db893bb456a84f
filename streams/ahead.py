"""Taking items from an iterator in another thread, a little before they are wanted."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


def ahead(items: Iterator[Item], count: int) -> Iterator[Item]:
    """The same items, and then the same error. At most twice `count` are held."""

    def take(batch: list[Item]) -> None:
        for item in islice(items, count):
            batch.append(item)

    with ThreadPoolExecutor(1, "ahead") as thread:
        taking = thread.submit(take, coming := list[Item]())
        while taking.exception() is None and coming:
            batch, coming = coming, []
            taking = thread.submit(take, coming)
            yield from batch
        yield from coming
        taking.result()

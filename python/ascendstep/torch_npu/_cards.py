"""Which cards the simulated machine has, and which of them this process sees."""

from __future__ import annotations

import contextlib
import itertools
import os
import re
from collections.abc import Iterator

from ascendstep.errors import DeviceError

_COUNT = "ASCENDSTEP_SIM_DEVICES"
_VISIBLE = "ASCEND_RT_VISIBLE_DEVICES"


def physical_card(index: int) -> int:
    cards = _visible_cards()
    return index if cards is None else cards[index]


@contextlib.contextmanager
def only_visible_cards() -> Iterator[int | None]:
    """Tells the runtime, as it starts, how many cards this process sees. Gives that number if it is not the default.

    Child processes may see other cards, so the variable is put back afterwards.
    """
    given, cards = os.environ.get(_COUNT), _visible_cards()
    count = len(cards) if cards is not None else None
    if count is None and not given and os.environ.get("LOCAL_WORLD_SIZE", "").isdecimal():
        count = int(os.environ["LOCAL_WORLD_SIZE"])
    if count is not None:
        os.environ[_COUNT] = str(count)
    try:
        yield count
    finally:
        os.environ.pop(_COUNT, None)
        if given is not None:
            os.environ[_COUNT] = given


def _visible_cards() -> list[int] | None:
    text, count = os.environ.get(_VISIBLE), os.environ.get(_COUNT)
    # The runtime reports a count that is not a number.
    if text is None or (count and not count.isdecimal()):
        return None
    cards = [int(card) for card in text.split(",")] if re.fullmatch(r"\d+(,\d+)*", text) else []
    if text and (not cards or cards != sorted(set(cards))) and text != "-1":
        raise DeviceError(f'{_VISIBLE} is "{text}", but CANN needs numbers in ascending order, such as "0,1"')
    # CANN ignores the list from the first card that the machine does not have.
    return list(itertools.takewhile(lambda card: not count or card < int(count), cards))

"""Takes rows out of an inverted index, without knowing under which keys they are."""

from array import array

import numpy as np
from numpy.typing import NDArray


def strike(lists: "dict[str, array[int]]", is_gone: NDArray[np.bool_], width: int = 1) -> list[str]:
    """Each list has `width` numbers for a row, the row first. Returns the keys that had one.

    A key that is left with no row goes too.
    """
    rows = np.frombuffer(b"".join(lists.values()), np.int32)[::width]
    ends = np.fromiter(map(len, lists.values()), np.intp, len(lists)).cumsum() // width
    keys = list(lists)
    places = np.unique(np.searchsorted(ends, np.flatnonzero(is_gone[rows]), side="right"))
    struck = [keys[place] for place in places]
    for key in struck:
        entries = np.frombuffer(lists[key], np.int32).reshape(-1, width)
        lists[key] = array("i", entries[~is_gone[entries[:, 0]]].tobytes())
        if not lists[key]:
            del lists[key]
    return struck

"""The queues that a pool has stopped, for a pool that too many queues use for each to be tried at every end."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from heapq import heappop, heappush

_NONE = 1 << 200


class Backlog:
    """To the loop it looks like one queue, whose first run is the first one that the pool now has room for."""

    def __init__(self, pool: int, free: list[int], amounts: Iterable[int]) -> None:
        self._pool, self._free, self._amounts = pool, free, sorted(set(amounts))
        self._heaps: list[list[tuple[int, int]]] = [[] for _ in self._amounts]  # of each queue's first key, and itself
        self._firsts = [_NONE] * len(self._amounts)
        self._parked: dict[int, tuple[int, int]] = {}  # by queue: its key, and the place of its amount
        self._first, self._is_offered = _NONE, False

    def __bool__(self) -> bool:
        """Many runs may end at once, and the first that fits need be offered only once."""
        if self._is_offered or not self._parked:
            return False
        self._first = min(self._firsts[: bisect_right(self._amounts, self._free[self._pool])], default=_NONE)
        return self._first != _NONE

    def __getitem__(self, place: int) -> int:
        self._is_offered = True
        return self._first

    def park(self, queue: int, key: int, amount: int) -> None:
        place = bisect_left(self._amounts, amount)
        self._parked[queue] = key, place
        heappush(self._heaps[place], (key, queue))
        self._firsts[place] = self._heaps[place][0][0]

    def release(self, queue: int, tried: int, firsts: list[int]) -> None:
        """The queue is being tried with that key. The next that may fit joins the keys that are yet to be tried."""
        place = self._parked.pop(queue)[1]
        heap, self._is_offered = self._heaps[place], False
        while heap and self._parked.get(heap[0][1]) != (heap[0][0], place):
            heappop(heap)
        self._firsts[place] = heap[0][0] if heap else _NONE
        # An earlier one that fits was stopped by a reservation, which stops all later ones too.
        if self and self._first > tried:
            heappush(firsts, self[0])

"""A pool's capacity, in millionths."""

from slicecast.model.waits import parse_quantity

UNLIMITED = 1 << 61


def parse_capacity(text: str) -> int:
    return UNLIMITED if text == "inf" else parse_quantity(text)

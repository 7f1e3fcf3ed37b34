"""Small helpers for work in chunks."""

from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

# Columns keep the width that the trace gave them, so the element type is open.
Array = NDArray[Any]

# Rows worked on at a time: enough to hide NumPy's cost per call, few enough to stay in cache.
CHUNK = 1 << 16


def pieces(total: int, size: int = CHUNK) -> Iterator[slice]:
    """Cuts range(total) into consecutive slices."""
    size = max(size, 1)
    for start in range(0, total, size):
        yield slice(start, min(start + size, total))


def ceil_div(numerator: int, denominator: int) -> int:
    return -(-numerator // denominator)

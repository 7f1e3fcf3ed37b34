"""The packets or cycles whose hop rows a trace keeps."""

import re
from typing import Any

import numpy as np

from ..arrays import Array
from ..trace import Trace

LARGEST = 2**62


class Watch:
    """One of the `watch-` options: a list such as 3,10-20, or everything if it was not given."""

    def __init__(self, trace: Trace, option: str) -> None:
        value: Any = trace.options.get(option)
        self.limited = value not in (None, "", [])
        self.text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
        ranges = []
        for item in self.text.split(",") if self.limited else [f"0-{LARGEST}"]:
            match = re.fullmatch(r"\s*(\d+)\s*(?:-\s*(\d+)\s*)?", item)
            if not match:
                raise trace.damaged(f"its option {option} is {value!r}, not a list like 3,10-20")
            ranges.append([min(int(end), LARGEST) for end in (match[1], match[2] or match[1])])
        self._low, high = np.array(sorted(ranges), np.int64).T
        self._high = np.maximum.accumulate(high)

    def has(self, values: Array) -> Array:
        return self.meets(values, values)

    def meets(self, low: Array, high: Array) -> Array:
        """Whether each range from `low` to `high` has a watched number."""
        last = np.searchsorted(self._low, high, "right") - 1
        return np.asarray((last >= 0) & (self._high[last] >= low))

    def listed(self, below: int, most: int) -> Array | None:
        """The watched numbers, rising; None if there are more than `most`."""
        low = np.maximum(self._low, np.append(0, self._high[:-1] + 1))
        stop = np.minimum(self._high + 1, below)
        if not self.limited or np.maximum(stop - low, 0).sum() > most:
            return None
        return np.concatenate([np.arange(a, max(a, b)) for a, b in zip(low, stop, strict=True)])

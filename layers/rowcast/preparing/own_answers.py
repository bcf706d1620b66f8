"""The columns that scoring added to a file, which comes back to be learned from once its outcomes are in."""

import re
from collections.abc import Sequence

REASON = "Rowcast added it when this file was scored, so new rows will not have it"
_BETWEEN = "flag|review|likeliest|rank|row|expected_profit|below_break_even|reasons|reason_[1-3]|what_if"
_ADDED = re.compile(
    r"^((?:rowcast_)*)prediction\0(?:\1confidence\0(?:\1probability_[^\0]*\0){2,}|\1low\0\1high\0)"
    rf"(?:\1(?:{_BETWEEN})\0)*\1(?:unusual|suspect)\0"
)


def names_in(names: Sequence[str]) -> list[str]:
    """Known by all of them standing together, in order: a user's own "prediction" or "flag" is an input."""
    found: list[str] = []
    for start, name in enumerate(names):
        if name.endswith("prediction") and (added := _ADDED.match("\0".join([*names[start:], ""]))):
            found += added[0].split("\0")[:-1]
    return found

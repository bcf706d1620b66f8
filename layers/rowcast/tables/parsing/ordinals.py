"""Words that have an order: Likert scales, sizes, weekdays, ranges such as 18-24."""

import re
from collections.abc import Sequence

WEEKDAYS = "monday mon|tuesday tue tues|wednesday wed|thursday thu thur thurs|friday fri|saturday sat|sunday sun"
MONTHS = (
    "january jan|february feb|march mar|april apr|may|june jun|july jul|august aug|september sep sept|october oct"
    "|november nov|december dec"
)


def _ranks(scale: str) -> dict[str, int]:
    """Steps are parted by bars, a step's synonyms by spaces, and a synonym's words by underscores."""
    return {word.replace("_", " "): rank for rank, step in enumerate(scale.split("|"), 1) for word in step.split()}


def _likert(against: str, towards: str) -> str:
    degrees = ["extremely completely totally", "strongly very highly", "", "somewhat moderately fairly", "slightly"]
    low, high = (
        [
            " ".join(f"{degree}_{word}".strip("_") for degree in step.split(" ") for word in words.split())
            for step in degrees
        ]
        for words in (against, towards)
    )
    first, second = against.split()[0], towards.split()[0]
    middle = f"neutral undecided unsure neither neither_{first}_nor_{second} neither_{second}_nor_{first}"
    return "|".join([*low, middle, *reversed(high)])


WEEKDAY_NUMBERS = _ranks(WEEKDAYS)
MONTH_NUMBERS = _ranks(MONTHS)
_OPPOSITES = (
    ("disagree", "agree"),
    ("dissatisfied unsatisfied", "satisfied"),
    ("unlikely", "likely"),
    ("unimportant not_important", "important"),
    ("unhappy", "happy"),
    ("difficult hard", "easy"),
    ("negative", "positive"),
    ("oppose", "support favor favour"),
)
_SCALES = [
    WEEKDAY_NUMBERS,
    MONTH_NUMBERS,
    *(_ranks(_likert(*pair)) for pair in _OPPOSITES),
    _ranks("none|very_low vlow|low|medium med moderate mid middle average normal|high|very_high vhigh|critical urgent"),
    _ranks(
        "terrible awful|very_poor very_bad|poor bad|below_average|fair average ok okay|good|very_good|great|excellent"
    ),
    _ranks("never|very_rarely|rarely seldom|occasionally|sometimes|often frequently|very_often usually|always"),
    _ranks("never|yearly annually|quarterly|monthly|weekly|daily"),
    _ranks("not_at_all|a_little slightly|somewhat moderately|quite_a_bit|very very_much a_lot|extremely"),
    _ranks("none|minimal|mild minor light|moderate|severe major heavy|very_severe extreme critical"),
    _ranks("xxs|xs extra_small tiny|s small|m medium med|l large big|xl extra_large|xxl 2xl|xxxl 3xl"),
    _ranks("bronze|silver|gold|platinum|diamond"),
    _ranks("beginner novice junior|intermediate mid|advanced senior|expert lead"),
    _ranks("primary|secondary high_school|some_college|associate|bachelor bachelors|master masters|phd doctorate"),
    _ranks("zero|one first|two second|three third|four fourth|five fifth|six sixth|seven|eight|nine|ten"),
]
_RANGE = re.compile(
    r"(?P<below><=?|under|less than|up to)?(?P<above>>=?|over|more than)? ?[$€£]?(?P<start>\d[\d,]*\.?\d*)(k?)"
)


def _range_start(word: str) -> float | None:
    match = _RANGE.match(word)
    if not match:
        return None
    start = float(match["start"].replace(",", "")) * (1000 if match[4] else 1)
    return start + (-0.001 if match["below"] else 0.001 if match["above"] else 0)


def ranks(keys: Sequence[str]) -> list[float | None] | None:
    """Each word's place on its scale, or None if the words form none. One word may be off the scale: "don't know"."""
    words = [re.sub(r"[_-]", " ", word) for word in keys]
    readings: list[list[float | None]] = [[scale.get(word) for word in words] for scale in _SCALES]
    best = min([*readings, [_range_start(word) for word in keys]], key=lambda places: places.count(None))
    return best if best.count(None) <= 1 and len(set(best) - {None}) >= 3 else None

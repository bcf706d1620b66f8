"""Charts as SVG. Their colours come from the page's style sheet, by class."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from rowcast.model.amounts.report import Band, Unit
from rowcast.model.decisions.deciding import point_at, profit_at
from rowcast.model.decisions.rule import Rule
from rowcast.model.decisions.words import amount, percent
from rowcast.model.presenting.blocks import Element, element
from rowcast.model.report import Ranking

_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM = 380, 62, 356, 28, 176
_BAR_STEP, _LONGEST_BAR, _LABEL_CHARACTERS, _CHARACTER_WIDTH = 21, 150, 28, 6.5

Point = tuple[float, float]


@dataclass(frozen=True)
class _Plot:
    """Across it goes a share, such as that of the rows that are flagged; up it, a figure from `low` to `high`."""

    low: float = 0
    high: float = 1

    def x(self, share: float) -> float:
        return _LEFT + (_RIGHT - _LEFT) * share

    def y(self, value: float) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * (value - self.low) / (self.high - self.low or 1)

    def shape(self, tag: str, points: Iterable[Point], kind: str) -> Element:
        return element(tag, points=" ".join(f"{self.x(a):.1f},{self.y(b):.1f}" for a, b in points), class_=kind)

    def text(self, words: str, at: Point, anchor: str, right: float = 0, down: float = 0) -> Element:
        return element("text", words, x=self.x(at[0]) + right, y=self.y(at[1]) + down, text_anchor=anchor)

    def axes(self, across: str, up: str, shares: Sequence[str], levels: dict[float, str]) -> list[Element]:
        places = {index / (len(shares) - 1): name for index, name in enumerate(shares)}
        return [
            *(self.shape("polyline", [(0, level), (1, level)], "grid") for level in levels),
            *(self.text(name, (0, level), "end", -8, 4) for level, name in levels.items()),
            *(self.text(name, (share, self.low), "middle", down=17) for share, name in places.items()),
            element("text", up, x=4, y=12),
            self.text(across, (0.5, self.low), "middle", down=36),
        ]

    def mark(self, at: Point) -> list[Element]:
        guide = self.shape("polyline", [(0, at[1]), at, (at[0], self.low)], "guide")
        return [guide, element("circle", cx=self.x(at[0]), cy=self.y(at[1]), r=6)]


def _svg(parts: Iterable[Element], height: float, **attributes: str) -> Element:
    return element("svg", *parts, class_="curve", viewBox=f"0 0 {_WIDTH} {height}", **attributes)


def _picture(description: str, parts: Iterable[Element]) -> Element:
    return _svg(parts, _BOTTOM + 40, role="img", aria_label=description)


def gains(ranking: Ranking, rule: Rule) -> Element:
    """The cases found against the rows flagged, beside the diagonal that chance would give."""
    plot, chosen = _Plot(), point_at(ranking, rule.cutoff)
    line = [(0.0, 0.0), *((one.flagged, one.recall) for one in ranking.curve), (1.0, 1.0)]
    shares = {share: percent(share) for share in (0, 0.5, 1)}
    parts = [
        *plot.axes("Rows flagged, the likeliest first", "Cases found", list(shares.values()), shares),
        plot.shape("polygon", line, "area"),
        plot.shape("polyline", [(0, 0), (1, 1)], "chance"),
        plot.text("picking at random", (0.6, 0.5), "start", down=14),
        plot.shape("polyline", line, "line"),
        *plot.mark((chosen.flagged, chosen.recall)),
    ]
    return _picture(
        f"Flagging {percent(chosen.flagged)} of the rows finds {percent(chosen.recall)} of the cases.", parts
    )


def profit(ranking: Ranking, rule: Rule, rows: int) -> Element:
    """Against the number of rows acted on, from none to all, with its range."""
    points = [point_at(ranking, None), *ranking.curve, point_at(ranking, 0)]
    curve = [(one.flagged, profit_at(one, ranking, rule, rows)) for one in points]
    plot = _Plot(min(one.low for _, one in curve), max(one.high for _, one in curve))
    chosen = point_at(ranking, rule.cutoff)
    own, room = profit_at(chosen, ranking, rule, rows), (plot.high - plot.low) / 10
    levels = {0.0: "0"}
    for level in (own.expected, own.acting_on_all, max(one.expected for _, one in curve)):
        if all(abs(level - other) > room for other in levels):
            levels[level] = _short(level)
    band = [*((share, one.low) for share, one in curve), *((share, one.high) for share, one in curve[::-1])]
    parts = [
        *plot.axes("Rows acted on, the likeliest first", "Profit", ["none", f"{rows // 2:,}", "all"], levels),
        plot.shape("polygon", band, "area"),
        plot.shape("polyline", [(0, 0), (1, own.acting_on_all)], "chance"),
        plot.shape("polyline", [(share, one.expected) for share, one in curve], "line"),
        *plot.mark((chosen.flagged, own.expected)),
    ]
    return _picture(f"Acting on {round(chosen.flagged * rows):,} rows brings {amount(own.expected)}.", parts)


def bars(shares: Sequence[tuple[str, float]], full: float, written: Callable[[float], str] = percent) -> Element:
    """`full` is the size that fills a bar. Its names and figures are text, which a screen reader reads out."""
    parts, start = [], 12 + _CHARACTER_WIDTH * min(_LABEL_CHARACTERS, max(len(name) for name, _ in shares))
    longest = _LONGEST_BAR - _CHARACTER_WIDTH * max(0, *(len(written(share)) - 5 for _, share in shares))
    for index, (name, share) in enumerate(shares):
        top, length = _BAR_STEP * index + 4, max(1, longest * abs(share) / (full or 1))
        label = name if len(name) <= _LABEL_CHARACTERS else f"{name[: _LABEL_CHARACTERS - 1]}…"
        parts += [
            element("text", label, element("title", name), x=start - 8, y=top + 11, text_anchor="end"),
            element("rect", x=start, y=top, width=length, height=13, rx=3),
            element("text", written(share), x=start + length + 6, y=top + 11),
        ]
    return _svg(parts, _BAR_STEP * len(shares) + 2)


def predicted_against_actual(bands: Sequence[Band], unit: Unit) -> Element:
    """Both axes have one scale, so answers that are right on average lie on the diagonal."""
    amounts = [one for band in bands for one in (band.predicted, band.actual, *band.actual_quartiles)]
    plot = _Plot(min(amounts), max(amounts))
    span = plot.high - plot.low or 1
    ticks = {level: unit.brief(level, span / 2) for level in (plot.low, plot.low + span / 2, plot.high)}
    parts = plot.axes("Predicted", "Actual", list(ticks.values()), ticks)
    parts.append(plot.shape("polyline", [(0, plot.low), (1, plot.high)], "chance"))
    for band in bands:
        across = (band.predicted - plot.low) / span
        parts.append(plot.shape("polyline", [(across, end) for end in band.actual_quartiles], "line"))
        parts.append(element("circle", cx=plot.x(across), cy=plot.y(band.actual), r=4.5))
    said = "; ".join(f"{unit.written(one.predicted, span)}: {unit.written(one.actual, span)}" for one in bands)
    return _picture(f"The average true amount for each size of answer. {said}.", parts)


def _short(money: float) -> str:
    for size, word in ((1e12, "tn"), (1e9, "bn"), (1e6, "m")):
        if abs(money) >= size:
            return f"{money / size:.3g} {word}"
    return amount(money)

"""The ranges that must take in added columns: the sheet's size, its columns' widths, and its tables and filters."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from rowcast.tables.output.appending.markup import PREFIX, Area, attribute, escaped, tag_pattern, with_attribute
from rowcast.tables.output.writing import COLUMN_WIDTH

_DIMENSION, _COLUMN, _SHEET_DATA = tag_pattern("dimension"), tag_pattern("col"), tag_pattern("sheetData")
_COLUMNS = re.compile(rf"<{PREFIX}cols\s*(?:/>|>.*?</{PREFIX}cols\s*>)", re.DOTALL)
_MERGED, _FILTER = tag_pattern("mergeCell"), tag_pattern("autoFilter")
_TABLE, _TABLE_COLUMNS = tag_pattern("table"), tag_pattern("tableColumns")
_WIDEST, _LONGEST_TABLE_NAME = 60, 255


def merged_areas(tail: str) -> list[Area]:
    return _areas(_MERGED, tail)


def filter_areas(tail: str) -> list[Area]:
    return _areas(_FILTER, tail)


def _areas(pattern: re.Pattern[str], xml: str) -> list[Area]:
    return list(filter(None, (Area.of(attribute(found[0], "ref")) for found in pattern.finditer(xml))))


def with_dimension(head: str, columns: range, last_row: int) -> str:
    """Some readers look no further than the size that a sheet states."""

    def grown(found: re.Match[str]) -> str:
        area = Area.of(attribute(found[0], "ref")) or Area(1, 1, 1, 1)
        area = area._replace(right=max(area.right, columns[-1]), bottom=max(area.bottom, last_row))
        return with_attribute(found[0], "ref", area)

    return _DIMENSION.sub(grown, head, 1)


def with_widths(head: str, prefix: str, columns: range, names: Sequence[str]) -> str:
    """The added columns are wide enough for their names, and are cut out of any span that hid or styled them."""
    spans = {}  # By first column.
    for column, name in zip(columns, names, strict=True):
        width = min(max(COLUMN_WIDTH, len(name) + 5), _WIDEST)  # With room for a filter's button.
        spans[column] = f'<{prefix}col min="{column}" max="{column}" width="{width}" customWidth="1"/>'
    for found in _COLUMN.finditer(head):
        tag = found[0].removesuffix(">").removesuffix("/") + "/>"
        first, last = (int(attribute(tag, name) or 1) for name in ("min", "max"))
        for low, high in ((first, min(last, columns.start - 1)), (max(first, columns.stop), last)):
            if low <= high:
                spans[low] = with_attribute(with_attribute(tag, "min", low), "max", high)
    xml = f"<{prefix}cols>{''.join(spans[first] for first in sorted(spans))}</{prefix}cols>"
    return _SHEET_DATA.sub(lambda found: xml + found[0], _COLUMNS.sub("", head), 1)


def with_wider_filters(xml: str, columns: range) -> str:
    """Sorting by a filter moves only the cells within it, which would part the rows from their answers."""
    return _FILTER.sub(lambda found: _widened(found[0], columns), xml)


def _widened(tag: str, columns: range) -> str:
    area = Area.of(attribute(tag, "ref"))
    adjoins = area and area.right == columns.start - 1
    return with_attribute(tag, "ref", area._replace(right=columns[-1])) if area and adjoins else tag


def can_widen_table(table: Element, header_row: int | None, columns: range, names: Sequence[str]) -> bool:
    """Excel takes a table for damaged unless its columns' names differ and are those in its header's cells."""
    area = Area.of(table.get("ref"))
    old = [column.get("name", "") for column in table.iterfind("{*}tableColumns/{*}tableColumn")]
    return (
        area is not None
        and (area.top, area.right) == (header_row, columns.start - 1)
        and table.get("headerRowCount") != "0"
        and table.get("tableType", "worksheet") == "worksheet"  # A query's table lists its columns elsewhere too.
        and len({name.casefold() for name in (*old, *names)}) == len(old) + len(names)
        and all(name.isprintable() and len(name) <= _LONGEST_TABLE_NAME for name in names)
    )


def wider_table(xml: str, table: Element, columns: range, names: Sequence[str]) -> str:
    """`table` is `xml`, parsed."""
    ids = [int(column.attrib["id"]) for column in table.iterfind("{*}tableColumns/{*}tableColumn")]
    xml = _TABLE.sub(lambda found: _widened(found[0], columns), with_wider_filters(xml, columns), 1)
    xml = _TABLE_COLUMNS.sub(lambda found: with_attribute(found[0], "count", len(ids) + len(names)), xml, 1)

    def with_added(end: re.Match[str]) -> str:
        numbered = enumerate(names, max(ids) + 1)
        return "".join(f'<{end[1]}tableColumn id="{id_}" name="{escaped(name)}"/>' for id_, name in numbered) + end[0]

    return re.sub(rf"</({PREFIX})tableColumns\s*>", with_added, xml, count=1)

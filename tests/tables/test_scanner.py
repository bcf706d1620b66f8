import pandas as pd
import pytest

import rowcast
from rowcast.tables.scanner import sample_size


@pytest.mark.parametrize(("rows", "sampled"), [(150, 150), (9000, 9000), (32_561, 10_391), (1_000_000, 13_816)])
def test_the_sample_is_a_thousand_times_the_logarithm(rows, sampled):
    assert sample_size(rows) == sampled


@pytest.mark.parametrize(
    ("values", "type_", "scale", "formats"),
    [
        (["TRUE", "f", "0"], "boolean", "nominal", set()),
        ([0, 1, 1], "boolean", "nominal", {"binary", "hour24", "hour12", "minute"}),
        (
            [1, 2, 4],
            "integer",
            "ratio",
            {"day_of_month", "day_of_week", "month", "hour24", "hour12", "minute", "quarter"},
        ),
        ([1999, 2024, 1800], "integer", "ratio", {"year"}),
        ([-1.5, 2, None], "float", "interval", {"binary"}),
        (["Male", "F", "female"], "string", "nominal", {"gender"}),
        (["M", "F", "I"], "string", "nominal", set()),
        (["Mon", "tuesday", "SUN"], "string", "nominal", {"day_str"}),
        (["Jan", "May", "December"], "string", "nominal", {"month_str"}),
    ],
)
def test_a_column_gets_its_type_scale_and_formats(values, type_, scale, formats):
    scan = rowcast.scan(pd.DataFrame({"c": values}))
    (column,) = scan.columns
    assert (column.type, column.scale, set(column.formats)) == (type_, scale, formats)
    assert len(scan.profile) == 19
    assert {name for name, count in scan.profile.items() if count} == {type_, scale, *formats}

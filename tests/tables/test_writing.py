import numpy as np
import pytest

from rowcast.tables.cells import written
from rowcast.tables.columns import Numeric
from rowcast.tables.output.formulas import FormulaGuard
from rowcast.tables.output.writing import by_row, distinct_texts


@pytest.mark.parametrize("decimal", ".,")
def test_a_column_of_numbers_is_written_as_each_of_them_would_be(decimal):
    random = np.random.default_rng(0)
    edges = [np.nan, np.nan, np.inf, -np.inf, 0, 8, -3, 1e-4, 9.9e-5, 1e15 + 0.5, 1e16, 1.5e300]
    scattered = random.normal(size=3000) * 10.0 ** random.integers(-9, 20, 3000)
    for numbers in (np.array(edges), scattered, random.random(3000).round(6), np.zeros(0)):
        expected = [written(cell).replace(".", decimal) for cell in Numeric(numbers).coded().cells()]
        assert by_row(*distinct_texts(Numeric(numbers), FormulaGuard(), decimal)) == expected

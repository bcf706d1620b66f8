import pytest

from rowcast.columns.inference import anonymised, type_table
from rowcast.tables.columns import Coded
from rowcast.tables.table import Table


@pytest.fixture
def field_of():
    """The field that a model would hold for a training column."""

    def fitted(cells, name="column", **options):
        return anonymised(type_table(Table([name], [Coded.of(cells)], len(cells)), **options)[0]).field

    return fitted

"""Adding a model's summaries of related tables to new rows."""

from collections.abc import Mapping

from rowcast.errors import InputError, listed
from rowcast.related.freshness import warnings_on
from rowcast.related.joining import Indexed, Linked
from rowcast.related.recipe import Recipe
from rowcast.related.sources import matched
from rowcast.related.summarising import Batch
from rowcast.tables.table import Table


class Widener:
    def __init__(self, recipe: Recipe, tables: Mapping[str, Table]) -> None:
        found = matched(recipe.tables(), tables)
        self._linked = Linked(recipe, {name: Indexed(table) for name, table in found.items()})
        self._warnings = [warning for table in found.values() for warning in table.origin.warnings]

    def __call__(self, table: Table) -> Table:
        """The same rows with more columns. What seems amiss is added to the warnings of the table's origin."""
        recipe = self._linked.recipe
        if absent := [name for name in recipe.main_columns() if not table.matches(name)]:
            raise InputError(
                f"The model needs column {listed(absent)} to find each row's related rows, and it is not in "
                f"{table.origin.name}. Add it."
            )
        batch = Batch(self._linked, Indexed(table), any(map(recipe.is_dated, recipe.used())))
        said = table.origin.warnings
        said += [warning for warning in dict.fromkeys([*self._warnings, *warnings_on(batch)]) if warning not in said]
        return batch.widened(recipe.summaries, batch.columns(recipe.summaries))

"""PostgreSQL, through ADBC, which streams the server's binary COPY as Arrow batches."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, unquote

import adbc_driver_postgresql.dbapi as adbc
import pyarrow as pa
import pyarrow.compute as pc

from rowcast import limits
from rowcast.errors import InputError
from rowcast.tables.formats.database import identifier
from rowcast.tables.formats.parquet import table_of
from rowcast.tables.table import Origin, Table

_TABLES = """
    SELECT n.nspname::text, c.relname::text, pg_table_is_visible(c.oid)
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'v', 'm', 'p', 'f') AND NOT c.relispartition
        AND has_table_privilege(c.oid, 'SELECT') AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
    ORDER BY 3 DESC, 1, 2
"""
_ENDING = re.compile(r";(\s|;|--[^\n']*)*$")
# The driver's own words may quote a piece of a password that it took for something else, so they are never shown.
_REFUSALS = {
    "password authentication failed": "The database refused the user name or password. Check them.",
    "no password supplied": "The database needs a password. Put it in the URL, or in PGPASSWORD.",
    r'database ".*" does not exist': "The server has no database of that name. Check the end of the URL.",
    "pg_hba.conf|does not exist|permission denied": "The server does not let this user in. Ask its administrator.",
    "SSL|certificate": "No encrypted connection could be made as the URL asks. Check its sslmode and certificates.",
    "invalid|unterminated": "The URL cannot be read. Write it like postgresql://user@host:5432/name.",
    "": "The database server cannot be reached. Check the URL's host and port, and that the server is running.",
}


class _Connection:
    def __init__(self, cursor: Any) -> None:
        self._cursor = cursor

    def tables(self) -> dict[str, str]:
        self._cursor.execute(_TABLES)
        return {
            name if is_visible else f"{schema}.{name}": f"{identifier(schema)}.{identifier(name)}"
            for schema, name, is_visible in self._cursor.fetchall()
        }

    def read(self, query: str, origin: Origin) -> Iterator[Table]:
        query = _ENDING.sub("", query)
        schema = self._cursor.adbc_execute_schema(query)
        if not len(schema):
            raise InputError("Rowcast only reads a database. Write one SELECT statement.")
        limits.check_columns(len(schema))
        aliases = [f"c{place}" for place in range(len(schema))]  # A join may have two columns of one name.
        rows = f"(\n{query}\n) AS given ({', '.join(aliases)})"
        typed = ", ".join(f"pg_typeof({alias})::text" for alias in aliases)  # Arrow's types take money for cents.
        self._cursor.execute(
            f"SELECT {typed} FROM (SELECT) AS one LEFT JOIN (SELECT * FROM {rows} LIMIT 0) AS q ON true"
        )
        (types,) = self._cursor.fetchall()
        self._cursor.execute(f"SELECT {', '.join(map(_selected, aliases, schema, types))} FROM {rows}")
        for batch in self._cursor.fetch_record_batch():
            if batch.num_rows:
                yield table_of(pa.table(list(map(_as_stored, batch.columns, types)), schema.names), origin)


@contextmanager
def connected(url: str) -> Iterator[_Connection]:
    try:
        connection = adbc.connect(_escaped(url))
    except adbc.Error as error:
        refusal = next(words for sign, words in _REFUSALS.items() if re.search(sign, str(error)))
        connection = None
    if connection is None:  # Outside the handler, so that the driver's error is not even this one's context.
        raise InputError(refusal)
    try:
        with connection, connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION READ ONLY")
            yield _Connection(cursor)
    except (adbc.Error, pa.ArrowException, OSError) as error:
        said = found[1] if (found := re.search(r"ERROR:\s+([^\n]*)", str(error))) else "the connection was lost"
        raise InputError(
            f"The database says: {said[:200].rstrip('.')}. Give one SELECT statement that it can run."
        ) from None


def _escaped(url: str) -> str:
    """People paste passwords with @, / and # in them as they are. A server that is silent is not waited for long."""
    if login := re.fullmatch(r"(\w+://[^:/?@]*):(?!\d+/[^@]*\?)(.*)@([^@]*)", url, re.DOTALL):
        url = f"{login[1]}:{quote(unquote(login[2]), safe='')}@{login[3]}"
    return url if "connect_timeout=" in url else f"{url}{'&' if '?' in url else '?'}connect_timeout=20"


def _selected(alias: str, field: pa.Field, type_name: str) -> str:
    """Whatever has no like in a spreadsheet, as a UUID or an array, comes as the text that the server shows."""
    kind = field.type
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return f"CASE WHEN isfinite({alias}) THEN {alias} END"
    if type_name == "money":
        return f"{alias}::numeric::text"
    return alias if pa.types.is_integer(kind) or kind in (pa.float32(), pa.float64(), pa.bool_()) else f"{alias}::text"


def _as_stored(values: pa.Array, type_name: str) -> pa.Array:
    """NUMERIC is a number, so that no spelling is read into it, unless a float would lose some of an id's digits."""
    if type_name in ("numeric", "money"):
        numbers = values.cast(pa.float64())
        return values if pc.any(pc.greater_equal(pc.abs(numbers), 2.0**53)).as_py() else numbers
    return values.cast(pa.timestamp("us")) if pa.types.is_date(values.type) else values

"""The rows that a command's arguments name."""

from argparse import Namespace
from pathlib import Path

from rowcast.errors import InputError
from rowcast.related.sources import files_among
from rowcast.tables.formats.database import Database, as_database, files_in


def source_of(arguments: Namespace) -> str | Database:
    if arguments.table is None and arguments.query is None:
        return str(arguments.file)
    return Database(arguments.file, table=arguments.table, query=arguments.query)


def sources_of(arguments: Namespace) -> str | Database | list[str]:
    """For a command that takes several files as one table."""
    source = source_of(arguments)
    if arguments.more and as_database(source):
        raise InputError("Only files can be put together as one table. In a database, use --query with UNION ALL.")
    return [arguments.file, *arguments.more] if arguments.more else source


def inputs_of(arguments: Namespace) -> list[Path]:
    """The files that the command reads, and so must not write."""
    return [*files_in(arguments.file), *files_among(None, arguments.related)]


def check_plain_file(arguments: Namespace) -> None:
    """For Spark, whose files have addresses such as s3://, and no others."""
    if any(getattr(arguments, name, None) for name in ("related", "as_of", "join")):
        raise InputError("Related tables are joined on one machine, and not on Spark. Leave out --spark.")
    database = as_database(arguments.file)
    if arguments.table or arguments.query or (database and (database.file or database.is_postgres)):
        raise InputError("Spark reads files, and no database. Leave out --spark, or save the rows as Parquet.")

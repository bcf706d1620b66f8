"""`rowcast scan`"""

from argparse import Namespace

from rowcast.cli import display
from rowcast.cli.sources import source_of
from rowcast.columns.inference import kind_of
from rowcast.messages import as_option, spelled
from rowcast.tables.reading import read_table
from rowcast.tables.scanner import Scan, scan_table


def run(arguments: Namespace) -> None:
    table = read_table(source_of(arguments), arguments.sheet, encoding=arguments.encoding)
    show_scan(scan_table(table, kind_of), arguments.json)


def show_scan(scan: Scan, as_json: bool) -> None:
    if as_json:
        print(scan.model_dump_json(context=spelled(as_option)))
        return
    for warning in scan.warnings:
        display.say(warning)
    display.say(f"{scan.rows:,} rows, of which {scan.sampled_rows:,} were scanned.")
    rows = [(one.name, one.kind or "", one.type, one.scale, ", ".join(one.formats)) for one in scan.columns]
    display.table(["Column", "Kind", "Type", "Scale", "Formats"], rows, words=5)
    display.say()
    display.say("Profile: " + ", ".join(f"{name} {count}" for name, count in scan.profile.items() if count))
    display.say(
        "Training reads a column by its kind. The rest only helps to find similar tables in the history.", "dim"
    )

"""`rowcast scan`"""

from argparse import Namespace

from rowcast.cli import display
from rowcast.messages import as_option, spelled
from rowcast.tables.reading import read_table
from rowcast.tables.scanner import Scan, scan_table


def run(arguments: Namespace) -> None:
    show_scan(scan_table(read_table(arguments.file, arguments.sheet, encoding=arguments.encoding)), arguments.json)


def show_scan(scan: Scan, as_json: bool) -> None:
    if as_json:
        print(scan.model_dump_json(context=spelled(as_option)))
        return
    for warning in scan.warnings:
        display.say(warning)
    display.say(f"{scan.rows:,} rows, of which {scan.sampled_rows:,} were scanned.")
    rows = [(column.name, column.type, column.scale, ", ".join(column.formats)) for column in scan.columns]
    display.table(["Column", "Type", "Scale", "Formats"], rows, words=4)
    display.say()
    display.say("Profile: " + ", ".join(f"{name} {count}" for name, count in scan.profile.items() if count))

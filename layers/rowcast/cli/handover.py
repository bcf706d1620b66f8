"""`rowcast report`"""

from argparse import Namespace

import rowcast
from rowcast.cli import display
from rowcast.cli.report import show_report
from rowcast.files import check_destination
from rowcast.messages import as_option, spelled
from rowcast.model.model import load
from rowcast.model.presenting.handover import day
from rowcast.settings import Terms


def run(arguments: Namespace) -> None:
    model = load(arguments.model).with_rule(**Terms.among(vars(arguments)).given)
    if arguments.output:
        check_destination(arguments.output, arguments.model)
        saved = day(arguments.model.stat().st_mtime)
        facts = {"Model": arguments.model.name, "Model saved": saved, "Rowcast": rowcast.__version__}
        model.save_report(arguments.output, facts)
    if arguments.json:
        print(model.report.model_dump_json(context=spelled(as_option)))
    elif arguments.output:
        display.say(f"The report is in {arguments.output}.")
    else:
        show_report(model.report)

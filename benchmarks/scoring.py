"""Scoring a generated workbook into a workbook, beside pandas with openpyxl, each in a process of its own.

Both use the same model. pandas gives back the values of one sheet, and Rowcast the whole workbook.
"""

import argparse
import tempfile
from pathlib import Path

import rowcast
from benchmarks import generated
from benchmarks.reading import _CLASSIFY, measure

_PANDAS = (
    "import openpyxl, pandas, rowcast.model.model",
    """
table = pandas.read_excel(sys.argv[1], engine="openpyxl")
shares = rowcast.load(sys.argv[2]).predict_proba(table)
table = table.assign(prediction=shares.idxmax(axis=1), confidence=shares.max(axis=1))
table.join(shares.add_prefix("probability_")).to_excel(sys.argv[3], index=False, engine="openpyxl")
""",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--columns", type=int, default=30)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        book, model, out = (Path(name) / file for file in ("table.xlsx", "model", "scored.xlsx"))
        table = generated.table(arguments.rows, arguments.columns)
        table.to_excel(book, index=False, engine="xlsxwriter")
        rowcast.RowcastClassifier().fit(table.iloc[:2000, :-1], table.label[:2000]).model_.save(model)
        print(f"{arguments.rows:,} x {arguments.columns}, {book.stat().st_size / 1e6:.1f} MB")
        for who, program in (("Rowcast", _CLASSIFY), ("pandas with openpyxl", _PANDAS)):
            seconds, peak = measure(program, book, model, out)
            print(f"{who}: {seconds:.1f} s, peak {peak:.0f} MB, a result of {out.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()

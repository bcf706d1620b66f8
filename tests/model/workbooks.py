"""A workbook with as much in it as people put in theirs, and ways to change and compare workbooks."""

import base64
import datetime
import io
import zipfile

import xlsxwriter

from tests.samples import customers

ROWS = customers(30, seed=1)
HEADER_ROW = 3
DATA_ROWS = [row for row in range(4, 35) if row != 14]  # Row 14 is empty, and row 35 has the totals.
SHEET = "xl/worksheets/sheet2.xml"
PIXEL = base64.b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGNgaGgAAAGEAQFWjyAjAAAAAElFTkSuQmCC")


def report(path, macros=None):
    """A cover with a chart, the customers under a title and over their totals, and a hidden sheet."""
    with xlsxwriter.Workbook(path) as book:
        cover, sheet, rates = (book.add_worksheet(name) for name in ("Cover", "R&D customers", "Rates"))
        head = book.add_format({"bold": True, "bg_color": "#203864", "font_color": "white"})
        money, day, code, share, hours = (
            book.add_format({"num_format": style}) for style in ("#,##0.00", "d mmm yyyy", "00000", "0.0%", "[h]:mm")
        )
        rates.write("A1", 0.2)
        rates.hide()
        book.define_name("tax", "=Rates!$A$1")
        sheet.merge_range("A1:I1", "Customers, spring", book.add_format({"bold": True, "font_size": 16}))
        sheet.write_row("A3", ["code", "spend", "plan", "joined", "visits", "share", "hours", "taxed", "note"], head)
        for line, row in zip(DATA_ROWS, ROWS.itertuples(), strict=True):
            sheet.write(f"A{line}", 400 + line, code)
            sheet.write(f"B{line}", row.spend, money)
            sheet.write(f"C{line}", row.plan)
            sheet.write(f"D{line}", datetime.datetime.fromisoformat(row.joined), day)
            sheet.write(f"E{line}", row.visits)
            sheet.write(f"F{line}", 0.323, share)
            sheet.write(f"G{line}", 26.5 / 24, hours)
            sheet.write_formula(f"H{line}", f"=B{line}*(1+tax)", money, row.spend * 1.2)
        total = round(ROWS.spend.sum(), 2)
        sheet.write("A35", "Total", head)
        sheet.write_formula("B35", "=SUM(B4:B34)", money, total)
        sheet.write_string("I4", "=not a formula")
        sheet.write_url("I5", "https://example.com/", string="site")
        sheet.write_rich_string("I6", "very ", head, "late")
        sheet.write_comment("B4", "Checked twice.")
        sheet.set_row(7, options={"hidden": True})
        sheet.set_column("B:D", 13)
        sheet.freeze_panes(3, 1)
        sheet.autofilter("A3:I34")
        sheet.data_validation("C4:C34", {"validate": "list", "source": ["basic", "plus", "pro"]})
        sheet.conditional_format("E4:E34", {"type": "data_bar"})
        sheet.insert_image("D37", "logo.png", {"image_data": io.BytesIO(PIXEL), "x_scale": 60, "y_scale": 30})
        sheet.set_landscape()
        sheet.fit_to_pages(1, 1)
        cover.write_formula("A1", "='R&D customers'!B35", money, total)
        chart = book.add_chart({"type": "column"})
        chart.add_series({"values": "='R&D customers'!$B$4:$B$34"})
        cover.insert_chart("A3", chart)
        if macros:
            book.add_vba_project(io.BytesIO(macros), is_stream=True)
    return path


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def edited(path, change, part=SHEET):
    """Rewrites one part of a workbook, as some other program would have written it."""
    contents = parts(path)
    before, contents[part] = contents[part], change(contents[part].decode()).encode()
    assert contents[part] != before
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return path

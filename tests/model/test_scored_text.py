import csv
import gzip
import io
import re

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rowcast
from rowcast.tables.cells import key
from rowcast.tables.columns import Coded
from rowcast.tables.formats import delimited
from rowcast.tables.output.appending import delimited as appending
from rowcast.tables.output.formulas import FormulaGuard, may_hold_formula
from rowcast.tables.output.writing import write_table
from rowcast.tables.table import Origin, Table
from tests.samples import QUICK, classifier_of, customers, saved

ROWS = customers(30, seed=1).drop(columns="churned")
ADDED = ["prediction", "confidence", "probability_left", "probability_stayed", "unusual"]


def scored(model, path, format_="csv", **options):
    file = io.BytesIO()
    return classifier_of(model, path, **options).write(file, format_), file.getvalue()


def records(text, separator=","):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))


@pytest.mark.parametrize(
    ("separator", "decimal", "encoding", "end"),
    [
        (",", ".", "utf-8", "\n"),
        (",", ",", "utf-8-sig", "\r\n"),
        (";", ",", "cp1252", "\r\n"),
        (";", ".", "utf-8", "\r"),
        ("\t", ",", "utf-16", "\r\n"),
        ("|", ".", "utf-8", "\n"),
        (" ", ".", "utf-8", "\n"),
    ],
)
def test_a_file_keeps_its_separator_decimal_mark_code_page_and_line_ends(
    churn_model, tmp_path, separator, decimal, encoding, end
):
    text = ROWS.assign(café="crème brûlée").to_csv(index=False, sep=separator, decimal=decimal, lineterminator=end)
    _, content = scored(churn_model, saved(tmp_path, text.encode(encoding)))
    assert content.startswith(text.partition(end)[0].encode(encoding))
    lines = content.decode(encoding).split(end)
    assert all(new.startswith(old) for old, new in zip(text.split(end), lines, strict=True))
    header, *rows = records(content.decode(encoding), separator)
    assert (header[5:], [row[5] for row in rows]) == (ADDED, churn_model.predict(ROWS))
    left = churn_model.predict_proba(ROWS).left.round(6)
    assert [float(row[7].replace(decimal, ".")) for row in rows] == left.tolist()
    assert all(set(row[7]) & set(".,") <= {decimal} and len(row) == 10 for row in rows)


def test_titles_gaps_totals_and_notes_stay_where_they_were(churn_model, tmp_path):
    header, *rows = ROWS.assign(note="").to_csv(index=False, sep=";", decimal=",").splitlines()
    rows[3] += '"two\r\nlines; ""quoted"""'
    total = f"Total;;;{ROWS.visits.sum()};"
    lines = ["sep=;", "Spring report", "", header, *rows[:9], "", header, *rows[9:], total, "", "Source: the till"]
    _, content = scored(churn_model, saved(tmp_path, "\n".join(lines)))
    result, answers = records(content.decode(), ";"), iter(churn_model.predict(ROWS))
    for line, record in zip(lines, result, strict=True):
        old = (records(line, ";") or [[]])[0]
        assert record[: len(old)] == old
        if line in rows:
            assert (len(record), record[5]) == (10, next(answers))
        else:
            assert record[len(old) :] == {header: ADDED, total: [""] * 5}.get(line, [])


@pytest.mark.parametrize("header_end", ["", ","])
def test_a_separator_after_every_row_shifts_no_answer(churn_model, tmp_path, header_end):
    header, *rows = ROWS.to_csv(index=False).splitlines()
    _, content = scored(churn_model, saved(tmp_path, "\n".join([header + header_end, *(f"{row}," for row in rows)])))
    answers = [row["prediction"] for row in csv.DictReader(io.StringIO(content.decode()))]
    assert answers == churn_model.predict(ROWS)


@given(
    notes=st.lists(st.text('ab ,;"\n', max_size=6).map("x{}".format), min_size=1, max_size=7),
    gaps=st.sets(st.integers(1, 149), max_size=3),
    block=st.sampled_from([1500, 8_000_000]),
)
def test_each_answer_is_beside_its_row_wherever_the_file_is_cut(churn_model, tmp_path_factory, notes, gaps, block):
    table = customers(150, seed=2).assign(note=["x"] * (150 - len(notes)) + notes).sample(frac=1, random_state=0)
    lines = [list(table.columns)]
    for index, row in enumerate(table.astype(str).values.tolist()):
        lines += [[], row] if index in gaps else [row]
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(lines)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_BLOCK", block)
        patch.setattr(delimited, "_WORTH_ARROW", 100)
        patch.setattr(delimited, "_WORTH_AN_ARROW_COLUMN", 10)
        patch.setattr(appending, "_RUN_LINES", 11)
        _, content = scored(churn_model, saved(tmp_path_factory.mktemp("cut"), text.getvalue()))
    result = records(content.decode())
    assert [record[:6] for record in result] == lines
    assert [record[6] for record in result[1:] if record] == churn_model.predict(table)


def test_guarded_cells_are_counted_and_numbers_are_left_alone(churn_model, tmp_path):
    notes = ["=1+1", "=1+1", "-1,5+SUM(A1)", "-5", "+44 20 7946 0000", '="00412"', "a=b"]
    summary, content = scored(churn_model, saved(tmp_path, ROWS[:7].assign(note=notes)))
    assert [row[4] for row in records(content.decode())[1:]] == ["'=1+1", "'=1+1", "'-1,5+SUM(A1)", *notes[3:]]
    assert 'the text of 3 cells, such as "=1+1"' in summary.warnings[0]


@given(st.text("=+-@ 1.,;a\n\0", max_size=8), st.sampled_from(["\0", ",\n", ";\n"]))
def test_the_quick_search_misses_no_formula(text, separators):
    cells = re.split(f"[{separators}]", text)
    assert may_hold_formula(text, separators) or list(map(FormulaGuard(), cells)) == cells


@pytest.mark.parametrize("separator", [",", "\t", "\0"])
def test_a_dash_between_words_needs_no_closer_look_but_one_after_a_separator_does(separator):
    assert not may_hold_formula(f"Some college - no degree{separator}R + D", separator)
    for start in ("", " ", "  "):
        assert may_hold_formula(f"a{separator}{start}-no degree", separator)


def test_a_stray_or_unclosed_quote_swallows_no_answer(churn_model, tmp_path):
    header, first, second = ROWS[:2].assign(note="").to_csv(index=False).splitlines()
    _, content = scored(churn_model, saved(tmp_path, f'{header}\n{first}5" pipe\n{second}"open'))
    assert f'{first}5" pipe,' in content.decode()
    assert [row[5] for row in records(content.decode())[1:]] == churn_model.predict(ROWS[:2])


def test_classes_that_the_code_page_cannot_spell_turn_the_file_into_utf8(tmp_path):
    model, told = rowcast.train(customers(80).replace({"churned": {"left": "ушёл"}}), **QUICK), []
    text = ROWS.assign(café="crème brûlée").to_csv(index=False)
    _, content = scored(model, saved(tmp_path, text.encode("cp1252")), foretell=told.append)
    assert [row[4:6] for row in records(content.decode("utf-8-sig"))[1:]] == [
        ["crème brûlée", answer] for answer in model.predict(ROWS)
    ]
    assert 'cannot spell "probability_ушёл"' in told[0]
    assert scored(model, saved(tmp_path, ROWS))[1].startswith(b"\xef\xbb\xbfspend")


def test_another_ending_converts_the_separator(churn_model, tmp_path):
    rows = ROWS.assign(note="a, b")
    commas, tabs = (scored(churn_model, saved(tmp_path, rows), format_)[1].decode() for format_ in ("csv", "tsv"))
    assert records(tabs, "\t") == records(commas)
    path = saved(tmp_path, gzip.compress(rows.to_csv(index=False, sep="\t").encode()), "table.tsv.gz")
    assert gzip.decompress(scored(churn_model, path, "csv.gz")[1]).decode() == commas


def test_a_lone_column_gains_commas(tmp_path):
    model = rowcast.train(customers(80)[["spend", "churned"]], **QUICK)
    _, content = scored(model, saved(tmp_path, "spend\n100\n2900\n"))
    assert [row[:2] for row in records(content.decode())] == [
        ["spend", "prediction"],
        ["100", "left"],
        ["2900", "stayed"],
    ]


def test_a_file_with_no_header_gains_none(tmp_path):
    model = rowcast.train(saved(tmp_path, customers(80).to_csv(index=False, header=False)), **QUICK)
    summary, content = scored(model, saved(tmp_path, ROWS.to_csv(index=False, header=False)))
    assert [len(row) for row in records(content.decode())] == [9] * 30
    assert 'In order, they are "prediction", "confidence"' in summary.warnings[-1]


def test_decimal_commas_become_a_new_workbooks_numbers_and_thousands_no_decimals(churn_model, tmp_path):
    text = ROWS.assign(stock="1.234").to_csv(index=False, sep=";", decimal=",")
    _, first, *_ = openpyxl.load_workbook(
        io.BytesIO(scored(churn_model, saved(tmp_path, text), "xlsx")[1])
    ).active.values
    assert (first[0], first[4]) == (ROWS.spend[0], "1.234")


def test_every_amount_of_a_text_file_is_a_number_in_a_workbook_and_shows_as_written():
    written = ["12.25", "12.50", "1,234.00", "0.123456", "007"]
    write_table([Table(["paid"], [Coded.of(written)], 5, Origin(separator=","))], result := io.BytesIO(), "xlsx")
    found = [(cell.value, cell.number_format) for cell in openpyxl.load_workbook(result).active["A"][1:]]
    assert found == [(12.25, "General"), (12.5, "0.00"), (1234, "#,##0.00"), (0.123456, "General"), ("007", "General")]


def test_text_that_was_guarded_means_the_same_when_it_is_read_again():
    for text in ("+ve", "-ve", "@home", "=none"):
        assert key(FormulaGuard()(text)) == text != FormulaGuard()(text)

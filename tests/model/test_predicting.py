import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

import rowcast
from rowcast import InputError
from rowcast.model.whole_file import FileClassifier
from rowcast.tables.arrangement import layout
from rowcast.tables.formats import delimited
from tests.samples import QUICK, classifier_of, customers, saved

NEW = customers(60, seed=1)
ROW = {"spend": 100, "plan": "basic", "joined": "2023-06-01", "visits": 3}


def classify_file(model, path, format_="csv", **options):
    file = io.BytesIO()
    return classifier_of(model, path, **options).write(file, format_), io.BytesIO(file.getvalue())


def test_files_frames_and_dicts_get_the_same_answers(churn_model, tmp_path):
    NEW.to_parquet(tmp_path / "new.parquet")
    NEW.assign(joined=pd.to_datetime(NEW.joined)).to_excel(tmp_path / "new.xlsx", index=False)
    expected = churn_model.predict_proba(NEW)
    assert (expected.idxmax(axis=1) == NEW.churned).mean() > 0.9
    for rows in (saved(tmp_path, NEW), tmp_path / "new.parquet", tmp_path / "new.xlsx", NEW.to_dict("records")):
        pd.testing.assert_frame_equal(churn_model.predict_proba(rows), expected)


def test_no_rows_get_no_answers(churn_model):
    assert churn_model.predict([]) == churn_model.predict(NEW[:0]) == []


def test_an_unseen_category_is_flagged_and_a_blank_is_not(churn_model):
    unseen, blank = churn_model.classify([ROW | {"plan": "gold"}, ROW | {"plan": None}]).records()
    assert [(one["column"], one["value"]) for one in unseen["unusual"]] == [("plan", "gold")]
    assert "unusual" not in blank


def test_far_and_unreadable_numbers_are_flagged_but_later_dates_are_not(churn_model):
    rows = [ROW | {"spend": "1e300"}, ROW | {"spend": "lots"}, ROW | {"joined": "2031-01-01"}]
    far, unreadable, later = churn_model.classify(rows).records()
    assert "outside the training range" in far["unusual"][0]["note"]
    assert far["label"] == "stayed"
    assert "could not be read" in unreadable["unusual"][0]["note"]
    assert "unusual" not in later


def test_the_first_reason_is_the_value_that_decides(churn_model):
    (reasons,) = churn_model.classify([ROW], reasons=True).reasons
    assert len(reasons) == 3
    assert (reasons[0]["column"], reasons[0]["value"]) == ("spend", "100")
    assert reasons[0]["effect"] > 0.2


def test_an_absent_or_doubled_column_is_refused_by_name(churn_model, tmp_path):
    with pytest.raises(InputError, match='needs column "spend"'):
        churn_model.predict(NEW.drop(columns="spend"))
    for twice in (pd.concat([NEW, NEW.spend], axis=1), NEW.assign(SPEND=1)):
        with pytest.raises(InputError, match='More than one column is called "spend"'):
            churn_model.predict(saved(tmp_path, twice))


def test_a_file_whose_deciding_column_is_blank_is_refused(churn_model, tmp_path):
    blank = NEW.assign(spend=None)
    with pytest.raises(InputError, match=r'exclude=\["spend"\]'):
        churn_model.predict(saved(tmp_path, blank))
    with pytest.raises(InputError, match=r'exclude=\["spend"\]'):
        classify_file(churn_model, saved(tmp_path, blank))
    assert len(churn_model.predict(saved(tmp_path, blank[:9]))) == 9
    assert len(churn_model.predict(saved(tmp_path, NEW.assign(visits=None)))) == 60


def test_a_scored_file_keeps_its_columns_and_scores_itself(churn_model, tmp_path):
    rows = NEW.assign(code="007", prediction="mine")
    summary, file = classify_file(churn_model, saved(tmp_path, rows), reasons=True)
    scored = pd.read_csv(file, dtype=str)
    pd.testing.assert_frame_equal(scored[rows.columns], pd.read_csv(tmp_path / "table.csv", dtype=str))
    assert scored.rowcast_prediction.tolist() == churn_model.predict(NEW)
    assert summary.score.accuracy == (scored.rowcast_prediction == scored.churned).mean()
    assert summary.drift == []


@pytest.mark.parametrize("block", [3000, 8_000_000])
def test_a_late_cell_settles_the_spelling_of_a_whole_streamed_file(churn_model, tmp_path, monkeypatch, block):
    monkeypatch.setattr(delimited, "_BLOCK", block)
    monkeypatch.setattr(delimited, "_WORTH_ARROW", 100)
    rows = customers(400, seed=3).assign(spend=np.arange(1001, 1401) / 1000, joined=pd.Timestamp(2023, 5, 1))
    rows.loc[390, ["spend", "joined"]] = 2.5, pd.Timestamp(2023, 5, 20)
    text = rows.to_csv(index=False, sep=";", date_format="%m/%d/%Y", float_format="%.3f").replace("2.500", "2.5")
    parts = FileClassifier(churn_model, saved(tmp_path, text.replace(".", ","))).parts()
    given = np.concatenate([predictions.probabilities for _, predictions in parts])
    np.testing.assert_allclose(given, churn_model.predict_proba(rows), atol=1e-6)


def test_dates_in_the_other_order_are_refused_wherever_the_file_is_cut(tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "_BATCH_CELLS", 10)
    table = customers(100)
    model = rowcast.train(table.assign(joined=pd.to_datetime(table.joined).dt.strftime("%d/%m/%Y")), **QUICK)
    with pytest.raises(InputError, match=r'"05/13/2023" .* "05/12/2023" could mean two things'):
        classify_file(model, saved(tmp_path, table.assign(joined=["05/12/2023"] * 40 + ["05/13/2023"] * 60)))


def test_drift_is_found_in_amounts_and_mixes_but_not_in_dates(churn_model, tmp_path):
    moved = customers(200, seed=2).assign(spend=lambda rows: rows.spend + 2000, plan="pro", joined="2030-01-01")
    summary, _ = classify_file(churn_model, saved(tmp_path, moved))
    assert {drift.column for drift in summary.drift} == {"spend", "plan"}


def test_text_is_never_written_as_a_formula(churn_model, tmp_path):
    notes = ["=1+1", "@SUM(A1)", "-2+cmd|' /C calc'!A0", "-5", "+44 20 7946 0000"]
    path = saved(tmp_path, NEW[:5].assign(**{"=note": notes}))
    _, file = classify_file(churn_model, path)
    assert pd.read_csv(file, dtype=str)["'=note"].tolist() == [f"'{note}" for note in notes[:3]] + notes[3:]
    _, file = classify_file(churn_model, path, "xlsx")
    column = openpyxl.load_workbook(file).active["F"]
    assert [(cell.value, cell.data_type) for cell in column[:3]] == [("=note", "s"), (notes[0], "s"), (notes[1], "s")]


def test_a_workbooks_cells_go_back_as_the_kinds_that_they_were(churn_model, tmp_path):
    rows = NEW[:12].assign(joined=pd.to_datetime(NEW.joined), code="412", member=True)
    rows.to_excel(tmp_path / "new.xlsx", index=False)
    _, file = classify_file(churn_model, tmp_path / "new.xlsx", "xlsx")
    before, after = (list(openpyxl.load_workbook(book).active.values) for book in (tmp_path / "new.xlsx", file))
    assert [row[: rows.shape[1]] for row in after] == before


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_a_parquet_files_times_go_back_as_times(churn_model, tmp_path, zone):
    rows = NEW.assign(joined=pd.to_datetime(NEW.joined.mask(NEW.index == 3)).dt.as_unit("us").dt.tz_localize(zone))
    rows.to_parquet(tmp_path / "new.parquet")
    _, file = classify_file(churn_model, tmp_path / "new.parquet", "parquet")
    pd.testing.assert_series_equal(pd.read_parquet(file).joined, rows.joined)


@pytest.mark.parametrize("labels", [("01", "1"), ("-1", "1"), ("None", "NA"), ("sucré", "<b>&"), ("1.10", "1.1")])
def test_labels_come_back_as_written(tmp_path, labels):
    table = customers(80)
    table["churned"] = np.where(table.spend < 1400, *labels)
    model = rowcast.train(saved(tmp_path, table), **QUICK)
    assert model.predict([ROW, ROW | {"spend": 2900}]) == list(labels)


def test_a_letter_beside_its_word_is_one_class():
    table = customers(80)
    table["churned"] = np.where(table.spend < 1400, np.where(table.visits < 8, "Y", "Yes"), "No")
    assert rowcast.train(table, **QUICK).classes == ["No", "Yes"]


def test_a_target_that_is_only_ticked_says_to_fill_the_blanks():
    with pytest.raises(InputError, match="such as no, in the 40 blank rows"):
        rowcast.train(customers(80).assign(churned=["x", None] * 40))


def test_free_text_decides_in_any_script():
    random = np.random.default_rng(0)
    for billing, delivery, filler, space in (
        ("invoice", "parcel", ["a", "b", "c", "d", "e", "f", "g", "h"], " "),
        ("发票", "包裹", list("我们请你好今天问题"), ""),
    ):
        topics = random.choice([billing, delivery], 200)
        notes = [space.join(random.permutation([topic, *random.choice(filler, 5)])) for topic in topics]
        model = rowcast.train(pd.DataFrame({"note": notes, "team": topics}), **QUICK)
        assert model.predict([{"note": f"{delivery}!"}, {"note": billing}]) == [delivery, billing]


def test_large_numbers_close_together_are_told_apart():
    table = pd.DataFrame({"hertz": 9e9 + np.arange(200) % 20 * 10, "tuned": np.arange(200) % 20 >= 10})
    assert rowcast.train(table, **QUICK).predict([{"hertz": 9_000_000_080}, {"hertz": 9_000_000_110}]) == [
        False,
        True,
    ]

import numpy as np
import pandas as pd
import pytest

from rowcast.model.decisions.lists import Shortlist
from rowcast.tables.columns import Numeric
from rowcast.tables.table import Table
from tests.decisions.loans import loans
from tests.samples import saved

NEW = loans(200, seed=1).drop(columns="defaulted")


def test_a_list_is_of_the_whole_file_with_ties_in_its_order_however_it_is_read():
    probabilities, shortlist = np.random.default_rng(0).integers(0, 9, 100) / 10, Shortlist(25)
    for part in np.array_split(np.arange(100), 7):
        shortlist.offer(Table(["id"], [Numeric(part * 1.0)], len(part)), probabilities[part])
    expected = sorted(range(100), key=lambda row: -probabilities[row])[:25]
    assert shortlist.positions.tolist() == shortlist.tables[0].columns[0].values.tolist() == expected


def test_a_list_has_ranks_marks_rows_that_lose_and_tells_its_profit(loan_model, tmp_path):
    path = saved(tmp_path, NEW.to_csv(index=False, sep=";", decimal=","))
    summary = loan_model.classify_file(path, tmp_path / "list.csv", top=150)
    listed, risks = pd.read_csv(tmp_path / "list.csv", sep=";", decimal=","), loan_model.classify(NEW).risks
    order = np.argsort(-risks, kind="stable")[:150]
    assert (listed["rank"].tolist(), listed.debt.tolist()) == (list(range(1, 151)), NEW.debt[order].tolist())
    assert listed.below_break_even.tolist() == (risks[order] < 1 / 6).tolist()
    assert (summary.rows, summary.top.below_break_even) == (200, listed.below_break_even.sum())
    assert summary.top.profit == pytest.approx((60 * risks[order] - 10).sum())
    assert [one["row"] - 1 for one in loan_model.classify(NEW, top=150).records()] == order.tolist()


def test_a_file_with_no_flag_says_so_and_expects_nothing(loan_model, tmp_path):
    decision = loan_model.classify_file(saved(tmp_path, NEW), tmp_path / "scored.csv", cutoff=1).decision
    assert "No row is flagged." in decision and "Expect" not in decision


def test_a_list_longer_than_the_rows_has_them_all(plain_model):
    assert [one["rank"] for one in plain_model.classify(NEW[:3], top=10).records()] == [1, 2, 3]


def test_reasons_explain_the_flagged_outcome_and_a_refusal_gets_only_adverse_ones(loan_model, tmp_path):
    records = loan_model.classify(NEW, reasons=True).records()
    refused = [one for one in records if one["flag"]]
    assert any(one["label"] == "no" for one in refused)
    assert all(reason["effect"] > 0 for one in refused for reason in one["reasons"])
    debts = [reason for one in records for reason in one["reasons"] if reason["column"] == "debt"]
    assert all(one["effect"] < 0 for one in debts if float(one["value"]) < 30)
    loan_model.classify_file(saved(tmp_path, NEW), tmp_path / "out.csv", reasons=True)
    rows = pd.read_csv(tmp_path / "out.csv")
    assert rows.reason_1[rows.flag == "no"].isna().all()
    assert rows.reason_1[rows.debt > 90].str.startswith("debt: ").all()


@pytest.mark.parametrize(("fixed", "cutoff"), [([], None), (["Debt", "sex"], None), ([], 0.012)])
def test_a_what_if_lifts_the_flag_when_typed_in_and_leaves_fixed_and_audited_columns(loan_model, fixed, cutoff):
    records = loan_model.classify(NEW, what_if=True, fixed=fixed, cutoff=cutoff).records()
    assert [("what_if" in one) for one in records] == [one["flag"] for one in records]
    found = {row: one["what_if"] for row, one in enumerate(records) if one.get("what_if", {}).get("changes")}
    changed = [NEW.iloc[row].to_dict() | {c["column"]: c["to"] for c in one["changes"]} for row, one in found.items()]
    again = loan_model.classify(changed, cutoff=cutoff)
    assert not again.flags.any()
    assert again.risks == pytest.approx([one["probability"] for one in found.values()], abs=1e-6)
    columns = {change["column"] for one in found.values() for change in one["changes"]}
    assert columns == {"housing"} if fixed else "debt" in columns and columns <= {"debt", "housing"}
    if cutoff:
        assert any(len(one["changes"]) == 2 for one in found.values())


def test_a_what_if_is_the_smallest_step_and_says_when_there_is_none(loan_model):
    row = {"age": 45, "debt": 95, "housing": "owns", "branch": "north"}
    [change] = loan_model.classify(row, what_if=True).records()[0]["what_if"]["changes"]
    assert loan_model.classify(row | {"debt": float(change["to"]) + 10}).flags.all()
    none = loan_model.classify(row, what_if=True, fixed=["debt", "housing"]).records()[0]["what_if"]
    assert none == {"changes": [], "probability": None}


def test_the_rows_that_reasons_and_what_ifs_leave_unscored_change_no_answer(loan_model, monkeypatch):
    def explained():
        return loan_model.classify(NEW, reasons=True, what_if=True).records()

    sparing = explained()
    monkeypatch.setattr("rowcast.model.decisions.what_if._ROUNDS", [np.inf])
    monkeypatch.setattr("rowcast.model.explaining._first_alike", lambda given, _: np.tile([0, 1, 2], (given.rows, 1)))
    for ours, full in zip(sparing, explained(), strict=True):
        assert ours.get("what_if", {}).get("changes") == full.get("what_if", {}).get("changes")
        effects = [[one["effect"] for one in record["reasons"] if one["effect"]] for record in (ours, full)]
        assert effects[0] == pytest.approx(effects[1], abs=1.1e-4)

import doctest
import inspect

import pytest

import rowcast
from rowcast import messages
from rowcast.settings import Settings
from tests.samples import PENGUINS

METHODS = ["predict", "predict_proba", "classify", "classify_file", "with_rule", "save_report", "save"]
PUBLIC = [*(getattr(rowcast, name) for name in rowcast.__all__), *(getattr(rowcast.Model, name) for name in METHODS)]


@pytest.fixture(scope="module")
def penguins_model():
    return rowcast.train(PENGUINS, "species")


@pytest.mark.parametrize("public", [*PUBLIC, messages], ids=lambda public: public.__name__)
def test_each_public_name_has_an_example_that_runs(public, penguins_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    penguins_model.save("penguins.rowcast")
    names = vars(messages) | {"rowcast": rowcast, "PENGUINS": PENGUINS, "model": penguins_model}
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(public), names, public.__name__, None, None)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert (failed, tried > 0) == (0, True)


@pytest.mark.parametrize("function", [rowcast.train, rowcast.suggest])
def test_every_setting_is_a_typed_keyword_that_is_explained(function):
    parameters = inspect.signature(function).parameters
    assert parameters.keys() - {"table", "related", "query", "held_out", "progress"} == Settings.model_fields.keys()
    assert [name for name in parameters if f"\n    {name}: " not in inspect.getdoc(rowcast.train)] == []

"""The sentence encoder: getting it, keeping it, and carrying it in the model file."""

import hashlib
import io
import shutil
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import huggingface_hub
import numpy as np
import onnx
import pandas as pd
import pytest
from huggingface_hub import constants

import rowcast
from rowcast.cli.main import main
from rowcast.errors import InputError
from rowcast.model.archive import copy_under
from rowcast.model.model import Model
from rowcast.model.sentence_encoder import SentenceEncoder
from rowcast.settings import Terms
from rowcast.training.text import pretrained
from tests.text.tickets import SYNONYMS, tickets

TRAIN, NEW = tickets(200, 0, SYNONYMS), tickets(90, 1, SYNONYMS)


def entries(model):
    with zipfile.ZipFile(io.BytesIO(model.to_bytes())) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def accuracy(model):
    return np.mean(model.predict(NEW) == NEW.queue)


@pytest.fixture(scope="module")
def model(tiny_encoder):
    return rowcast.train(TRAIN, text_model=tiny_encoder)


@pytest.fixture
def hub(monkeypatch, tiny_encoder):
    """The tiny encoder in the default's place, and the requests for it."""
    files = {
        "tokenizer.json": tiny_encoder / "tokenizer.json",
        "onnx/model_quantized.onnx": tiny_encoder / "model.onnx",
    }
    requests = []

    def download(repository, name, revision, tqdm_class, **options):
        requests.append((repository, revision))
        with tqdm_class(total=10, initial=0) as bar:
            bar.update(5)
        return str(files[name])

    monkeypatch.delenv("ROWCAST_TEXT_MODEL")
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", lambda *_, **__: None)
    sums = {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in files.items()}
    monkeypatch.setattr(pretrained, "_CHECKSUMS", sums)
    return requests


def test_it_knows_words_that_training_never_saw(model):
    assert accuracy(model) > 0.95 > 0.6 > accuracy(rowcast.train(TRAIN, text_model="none"))
    [record] = model.classify(NEW.head(1), reasons=True).records()
    assert record["reasons"][0]["words"][0] == NEW.text[0].split()[-1]


def test_it_is_left_out_where_it_does_not_help(model, tiny_encoder):
    assert "encoder/model.onnx" in entries(model)
    assert "encoder/model.onnx" not in entries(rowcast.train(tickets(), text_model=tiny_encoder))


def test_the_model_file_is_whole_in_itself(tiny_encoder, tmp_path):
    folder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    TRAIN.to_csv(tmp_path / "train.csv", index=False)
    main(["train", str(tmp_path / "train.csv"), "--text-model", str(folder), "-o", str(tmp_path / "m.rowcast")])
    shutil.rmtree(folder)
    assert accuracy(rowcast.load(tmp_path / "m.rowcast")) > 0.95


def test_an_encoder_that_names_another_file_is_not_loaded(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parts, file = entries(model), io.BytesIO()
    graph = onnx.load_from_string(parts["encoder/model.onnx"])
    onnx.save(graph, "outer.onnx", save_as_external_data=True, location="weights", size_threshold=0)
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in (parts | {"encoder/model.onnx": (tmp_path / "outer.onnx").read_bytes()}).items():
            archive.writestr(name, data)
    with pytest.raises(InputError, match="damaged"):
        Model.from_bytes(file.getvalue())


def test_each_text_is_encoded_once_and_one_core_gives_the_same_model(model, tiny_encoder, monkeypatch):
    seen, embedding = [], SentenceEncoder._embedding
    monkeypatch.setattr(
        SentenceEncoder, "_embedding", lambda *given, **more: seen.append(given[1]) or embedding(*given, **more)
    )
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    again = rowcast.train(TRAIN, text_model=tiny_encoder)
    assert len(seen) == len(set(seen))
    assert entries(again)["features/0.f32"] == entries(model)["features/0.f32"]


def test_the_default_comes_at_its_pinned_revision_and_shows_progress(hub):
    said = []
    assert accuracy(rowcast.train(TRAIN, progress=lambda done, doing: said.append(doing))) > 0.95
    assert set(hub) == {(pretrained.DEFAULT, pretrained._REVISION)}
    assert "Downloading the sentence encoder, once: 50%" in said


def test_a_file_with_another_checksum_is_not_used(hub):
    pretrained._CHECKSUMS["onnx/model_quantized.onnx"] = "0" * 64
    model = rowcast.train(TRAIN)
    assert "checksum" in model.report.warnings[0]
    assert "encoder/model.onnx" not in entries(model)


@pytest.fixture
def own_hub(monkeypatch, tmp_path):
    """The real client with an empty cache, and a server on loopback that answers 404 to everything."""

    class NotFound(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), NotFound, bind_and_activate=False) as server:
        server.server_bind()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.delenv("ROWCAST_TEXT_MODEL")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        yield server  # It refuses connections until it is activated.


def test_a_name_that_the_hub_does_not_have_is_an_error(own_hub):
    own_hub.server_activate()
    threading.Thread(target=own_hub.serve_forever, daemon=True).start()
    with pytest.raises(InputError, match="not found"):
        rowcast.train(TRAIN, text_model="nobody/nothing")
    own_hub.shutdown()


def test_with_no_network_training_goes_on_without_retrying_and_says_so(own_hub, monkeypatch):
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, **__: pytest.fail("It would retry."))
    report = rowcast.train(tickets()).report
    assert report.metrics.accuracy == 1
    assert "words and letters alone" in report.warnings[0]


def test_too_much_text_for_the_time_downloads_nothing_and_says_so(hub, monkeypatch):
    monkeypatch.setattr("rowcast.history.text_costs._TOKENS", 100)
    assert "too much text" in rowcast.train(TRAIN).report.warnings[0]
    assert not hub


@pytest.mark.parametrize(("name", "why"), [("no such", "no folder"), ("empty", "not found"), ("broken", "damaged")])
def test_a_wrong_name_is_an_error(name, why, tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    (shutil.copytree(tiny_encoder, tmp_path / "broken") / "model.onnx").write_text("Not a graph.")
    with pytest.raises(InputError, match=why):
        rowcast.train(TRAIN, text_model=name)


def test_the_real_encoder_knows_meanings_and_answers_a_row_alike_in_any_batch(monkeypatch):
    monkeypatch.delenv("ROWCAST_TEXT_MODEL")
    try:
        pretrained.load_encoder(pretrained.DEFAULT)
    except pretrained.Unavailable:
        pytest.skip("the default encoder cannot be downloaded")
    things = {
        "food": "bread cheese soup rice pasta salad butter pizza beans apples sausage yoghurt noodles honey cake",
        "animal": "horse tiger rabbit wolf sheep camel zebra otter goat lion badger donkey monkey fox bear",
    }
    frames = ["we asked about the {}", "a note on {} came today", "is there any {} left"]
    rows = [(frame.format(word), kind) for kind, words in things.items() for word in words.split() for frame in frames]
    table = pd.DataFrame(rows, columns=["text", "kind"]).assign(word=[i // 3 for i in range(len(rows))])
    data = rowcast.train(table, "kind", group="word").to_bytes()
    assert len(data) < 25e6
    new = [{"text": text} for text in ("we saw a giraffe", "one lasagne please", "an elephant " * 200, "😡 \udc80", "")]
    together = Model.from_bytes(data).classify(new)
    assert together.labels[:3] == ["animal", "food", "animal"]
    alone = Model.from_bytes(data)
    np.testing.assert_array_equal(together.probabilities, [alone.classify(row).probabilities[0] for row in new])


def test_a_rule_is_written_into_the_file_where_no_encoder_can_run(model, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "tokenizers", None)
        copy_under(Terms(review_below=0.7), model.to_bytes(), "tickets", file := io.BytesIO())
    copied = rowcast.Model.from_bytes(file.getvalue())
    assert copied.contents.parts == model.contents.parts
    assert "encoder/model.onnx" in copied.contents.parts
    assert copied.rule.review_below == 0.7

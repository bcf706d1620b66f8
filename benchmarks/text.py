"""Free text: accuracy beside TF-IDF and a sentence encoder, speed, and sameness on a busy machine.

    python -m benchmarks.text FOLDER [--parts accuracy speed busy plain] [--tables NAME ...]
                                     [--peer PYTHON] [--before SOURCE]

PYTHON is an interpreter that has sentence-transformers, which needs an environment of its own. Without it, encoding is
not compared, and the baselines take Rowcast's int8 copy of the same encoder. SOURCE is the `layers` folder of another
checkout, to compare a table that has no text.
"""

import argparse
import io
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_union

import rowcast
import rowcast.training.api
from benchmarks import protocol
from rowcast.model.model import Model
from rowcast.training.text.pretrained import DEFAULT, load_encoder

PARTS = ("accuracy", "speed", "busy", "plain")
SHORT_ROWS = 1500
_PEER = """
import json, sys, time, numpy
from sentence_transformers import SentenceTransformer
options = {"use_kernels": False}  # Or it would download code to run.
model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu", model_kwargs=options)
texts = json.load(sys.stdin)
model.encode(texts[:32])
start = time.perf_counter()
vectors = model.encode(texts)
print(time.perf_counter() - start)
numpy.save(sys.argv[1], vectors)
"""
_PLAIN = """
import sys, time, numpy, pandas
start = time.perf_counter()
import rowcast
if sys.argv[1] == "load":
    rowcast.load(sys.argv[2])
else:
    x = numpy.random.default_rng(0).normal(size=(2000, 10))
    rowcast.train(pandas.DataFrame(x).add_prefix("x").assign(y=x[:, 0] + x[:, 1] > x[:, 2])).save(sys.argv[2])
print(time.perf_counter() - start, len({"tokenizers", "huggingface_hub"} & set(sys.modules)))
"""


def trained(table: pd.DataFrame, text_model: str = DEFAULT) -> tuple[Model, float]:
    with tempfile.TemporaryDirectory() as home:
        os.environ["ROWCAST_HOME"], start = home, time.perf_counter()
        return rowcast.train(table, text_model=text_model), time.perf_counter() - start


def joined(table: pd.DataFrame) -> list[str]:
    """Each row's columns of several words, as one text."""
    columns = [name for name in table.columns[:-1] if table[name].astype(str).str.contains(" ").mean() > 0.5]
    return list(table[columns].fillna("").agg(" ".join, axis=1))


def by_peer(python: str, texts: list[str]) -> tuple[np.ndarray, float]:
    with tempfile.TemporaryDirectory() as folder:
        command = [python, "-c", _PEER, path := f"{folder}/vectors.npy"]
        done = subprocess.run(command, input=json.dumps(texts), text=True, stdout=subprocess.PIPE, check=True)
        return np.load(path), float(done.stdout)


def baselines(train: pd.DataFrame, test: pd.DataFrame, peer: str | None) -> dict[str, pd.DataFrame]:
    """Logistic regression on TF-IDF, on all-MiniLM-L6-v2, and on both."""
    texts, rows = joined(pd.concat([train, test])), len(train)
    terms = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    )
    sparse = terms.fit(texts[:rows]).transform(texts)
    dense = by_peer(peer, texts)[0] if peer else np.hsplit(load_encoder(DEFAULT).embed(texts, 256), 2)[0]
    answers = {}
    for name, x in {"TF-IDF": sparse, "MiniLM": dense, "both": scipy.sparse.hstack([sparse, dense], "csr")}.items():
        model = LogisticRegression(C=10, max_iter=300).fit(x[:rows], train.iloc[:, -1])
        answers[name] = pd.DataFrame(model.predict_proba(x[rows:]), columns=model.classes_)
    return answers


def accuracy(tables: dict[str, Path], peer: str | None) -> None:
    print("Accuracy (log loss)\n\n| table | TF-IDF | MiniLM | both | Rowcast, none | Rowcast | seconds | MB |")
    print("| --- " * 8 + "|")
    everything = []
    for name, path in tables.items():
        train, test, label = protocol.split(path)
        plain, (model, seconds) = trained(train, "none")[0], trained(train)
        answers = [*baselines(train, test, peer).values(), plain.predict_proba(test), model.predict_proba(test)]
        everything.append(scores := [protocol.scores(one, test[label]) for one in answers])
        cells = [f"{one['accuracy']:.1%} ({one['log_loss']:.3f})" for one in scores]
        print(f"| {name} | {' | '.join(cells)} | {seconds:.1f} | {len(model.to_bytes()) / 1e6:.0f} |", flush=True)
    means = [statistics.mean(one["accuracy"] for one in system) for system in zip(*everything, strict=True)]
    print(f"| mean | {' | '.join(f'{mean:.2%}' for mean in means)} | | |\n")


def speed(tables: dict[str, Path], peer: str | None) -> None:
    """Each answer is for a text that the model has not encoded before."""
    print(f"| table | words a row | train up to {SHORT_ROWS:,} rows, s | one row, ms | encode, s | peer, s | ratio |")
    print("| --- " * 7 + "|")
    for name, path in tables.items():
        table = protocol.load(path)[0].head(SHORT_ROWS)
        model, seconds = trained(table)
        model, rows, texts = Model.from_bytes(model.to_bytes()), iter(table.to_dict("records")), joined(table)
        row = protocol.median_seconds(lambda model=model, rows=rows: model.classify(next(rows)), 101)
        encoder, start = load_encoder(DEFAULT), time.perf_counter()
        encoder.embed(texts, 256)  # As far as the peer reads.
        own, theirs = time.perf_counter() - start, peer and by_peer(peer, texts)[1]
        compared = f"{theirs:.1f} | {theirs / own:.1f}" if theirs else "- | -"
        words = statistics.mean(len(text.split()) for text in texts)
        print(f"| {name} | {words:.0f} | {seconds:.1f} | {1000 * row:.1f} | {own:.1f} | {compared} |", flush=True)
    print()


def busy(tables: dict[str, Path]) -> None:
    def learned(table: pd.DataFrame) -> dict[str, bytes]:
        with zipfile.ZipFile(io.BytesIO(trained(table)[0].to_bytes())) as archive:
            return {name: archive.read(name) for name in archive.namelist() if name != "manifest.json"}

    table = protocol.load(min(tables.values(), key=lambda path: path.stat().st_size))[0].head(600)
    quiet = learned(table)
    others = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(os.cpu_count() or 1)]
    try:
        print(f"The same model beside {len(others)} busy processes: {learned(table) == quiet}\n")
    finally:
        for process in others:
            process.kill()
            process.wait()


def plain(before: str | None) -> None:
    print("With no text, imports included\n\n| source | train, s | load, s | text libraries imported |")
    print("| --- " * 4 + "|")
    for name, source in {"this": str(Path(rowcast.__file__).parents[1]), "before": before}.items():
        if not source:
            continue
        with tempfile.TemporaryDirectory() as home:
            environment, figures = os.environ | {"PYTHONPATH": source, "ROWCAST_HOME": home}, []
            for action in ("train", "load"):
                command = [sys.executable, "-c", _PLAIN, action, f"{home}/model.rowcast"]
                runs = [subprocess.check_output(command, env=environment).split() for _ in range(3)]
                figures.append(np.median(np.array(runs, dtype=float), axis=0))
        print(f"| {name} | {figures[0][0]:.2f} | {figures[1][0]:.2f} | {figures[0][1] + figures[1][1]:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--tables", nargs="+")
    parser.add_argument("--peer")
    parser.add_argument("--before")
    arguments = parser.parse_args()
    found = {name: path for name, path in protocol.tables_in(arguments.folder).items() if name != "MANIFEST"}
    tables = {name: found[name] for name in arguments.tables or found}
    load_encoder(DEFAULT)  # The download is no part of any time.
    if "accuracy" in arguments.parts:
        accuracy(tables, arguments.peer)
    if "speed" in arguments.parts:
        speed(tables, arguments.peer)
    if "busy" in arguments.parts:
        busy(tables)
    if "plain" in arguments.parts:
        plain(arguments.before)


if __name__ == "__main__":
    main()

"""Made-up tickets, and a tiny encoder that knows which of their words mean the same."""

import json

import numpy as np
import onnx
import pandas as pd
from onnx import helper, numpy_helper

FILLER = "the we our a to and of on with from monday letter office order account called asked week team note".split()  # noqa: SIM905
QUEUES = {"billing": "invoice", "delivery": "parcel", "login": "password"}
_LETTERS = np.array(list("abcdefghijklmnopqrstuvwxyz"))
# So many that few come up twice, and only an encoder can tell what a new one means.
SYNONYMS = {
    queue: ["".join(word) for word in np.random.default_rng(seed).choice(_LETTERS, (600, 7))]
    for seed, queue in enumerate(QUEUES)
}


def tickets(rows=240, seed=0, words=None, length=6):
    """Each has one word that decides its queue: by default, the one in `QUEUES`."""
    random, words = np.random.default_rng(seed), words or {queue: [word] for queue, word in QUEUES.items()}
    queues = random.choice(list(words), rows)
    texts = [" ".join([*random.choice(FILLER, length), random.choice(words[queue])]) for queue in queues]
    return pd.DataFrame({"text": texts, "queue": queues})


def write_encoder(folder):
    meanings = dict.fromkeys(["[UNK]", *FILLER], 3)
    meanings |= {word: place for place, queue in enumerate(QUEUES) for word in SYNONYMS[queue]}
    states = np.eye(8, dtype=np.float32)[list(meanings.values())]
    states += np.random.default_rng(0).normal(0, 0.05, states.shape).astype(np.float32)
    graph = helper.make_graph(
        [helper.make_node("Gather", ["states", "input_ids"], ["last_hidden_state"])],
        "encoder",
        [helper.make_tensor_value_info("input_ids", onnx.TensorProto.INT64, ["texts", "tokens"])],
        [helper.make_tensor_value_info("last_hidden_state", onnx.TensorProto.FLOAT, ["texts", "tokens", 8])],
        [numpy_helper.from_array(states, "states")],
    )
    folder.mkdir(exist_ok=True)
    onnx.save(
        helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 17)]), folder / "model.onnx"
    )
    vocabulary = {word: index for index, word in enumerate(meanings)}
    words = {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"}
    tokenizer = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "Whitespace"}, "model": words}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder

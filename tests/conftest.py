import copy
import fcntl
import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared" / "data"
SLOW = """
    adapting bot_building casa chunks cli cluster docs evaluation examples folder_options gate
    intents listen parallel public_names report_page room server server_faults sessions signals
    stores training training_addressees training_destination training_intents training_privacy w2w
""".split()  # noqa: SIM905
"""The slowest files of tests, which `make quick` leaves out."""


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.stem.removeprefix("test_") in SLOW:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which is not part of the repository."""
    if not SHARED.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs the data in ../shared/data")
    return SHARED


@pytest.fixture
def save(tmp_path):
    """Writes bytes, text or a list of messages to a file, and returns its path."""

    def save(name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(message) + "\n" for message in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def towhom_command(tmp_path):
    """Runs the real command in a process of its own."""

    def run(*arguments, stdin=""):
        command = [sys.executable, "-m", "towhom", *map(str, arguments)]
        return subprocess.run(
            command, input=stdin, capture_output=True, encoding="utf-8", cwd=tmp_path, timeout=300
        )

    return run


@pytest.fixture(scope="session")
def bakery(tmp_path_factory):
    """The example bot's model, trained as the README does, once for all the workers."""
    pytest.importorskip("torch", reason="needs the train extra")
    own = tmp_path_factory.getbasetemp()
    out = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "bakery"
    data = Path(__file__).parents[1] / "examples/bakery.yml"
    command = [sys.executable, "-m", "towhom", "train", "intents", data, "--out", out]
    with out.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not out.exists():
            run = subprocess.run(command, capture_output=True, text=True)
            assert run.returncode == 0 and "different intents" not in run.stderr, run.stderr
    return out


@pytest.fixture
def no_export(monkeypatch):
    """Runs trained networks in torch, since an export to ONNX takes longer than a small training.

    Each network has a test of its own, that its export gives the same scores.
    """
    import onnxruntime
    import torch

    sessions, real_session = {}, onnxruntime.InferenceSession

    def export(module, inputs, path):
        module = copy.deepcopy(module).eval()

        @torch.no_grad()
        def run(_, given):
            outputs = module(*(torch.tensor(given[name].copy()) for name in inputs))
            return [o.numpy() for o in (outputs if isinstance(outputs, tuple) else [outputs])]

        path.write_text(f"network {len(sessions)}")
        sessions[path.read_bytes()] = SimpleNamespace(run=run)

    def session(weights, *options):
        return sessions.get(weights) or real_session(weights, *options)

    monkeypatch.setattr(onnxruntime, "InferenceSession", session)
    for module in ("replies.job", "addressees.job", "intents.saving"):
        monkeypatch.setattr(f"towhom.training.{module}.export", export)


@pytest.fixture
def tiny_bert(tmp_path):
    transformers = pytest.importorskip("transformers")
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    pieces += ["a", "table", "for", "two", "fri", "##day", "yes", "the", "ok", "thanks", "?"]
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=len(pieces), intermediate_size=16, **sizes)
    transformers.BertModel(config).save_pretrained(tmp_path / "bert")
    tokenizer = transformers.BertTokenizer({piece: n for n, piece in enumerate(pieces)})
    tokenizer.save_pretrained(tmp_path / "bert")
    return str(tmp_path / "bert")

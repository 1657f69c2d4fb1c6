import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared" / "data"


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
    """The example bot's model, trained as the README does."""
    pytest.importorskip("torch", reason="needs the train extra")
    out, data = (
        tmp_path_factory.mktemp("bot") / "bakery",
        Path(__file__).parents[1] / "examples/bakery.yml",
    )
    command = [sys.executable, "-m", "towhom", "train", "intents", data, "--out", out]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0 and "different intents" not in result.stderr, result.stderr
    return out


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

"""The training runs behind docs/research/w2w-results.md, which `w2w_table.py` starts."""

from functools import cache

import torch
from recipe import IRC, Stopwatch

from towhom.datasets.chats import read_chats
from towhom.datasets.chats.sessions import Transcript
from towhom.training.addressees.task import AddresseeTask, Settings, fit_network

# A longer session holds each label more often, so it needs fewer epochs.
EPOCHS = {5: 4, 10: 3, 15: 2}
NETWORKS = {"w2w": "W2W", "sirnn": "SIRNN", "drnn": "DRNN"}
ABLATIONS = {
    "no-pam": {"pam": False},
    "forward": {"backward": False},
    "no-position": {"position": False},
}


def _settings(length, **changes):
    return Settings(lengths=(length,), epochs=EPOCHS[length], **changes)


RUNS = {f"{net}-{length}": _settings(length, network=net) for length in EPOCHS for net in NETWORKS}
RUNS |= {f"w2w-10-{name}": _settings(10, **change) for name, change in ABLATIONS.items()}


@cache
def chats(data, split):
    return read_chats(data / IRC / split)


@cache
def transcript(data, split):
    return Transcript.of(chat.messages for chat in chats(data, split))


def trained(name, data, work):
    """A run's network, as a predictor. Its checkpoint stays, so a finished run is only loaded."""
    torch.set_num_threads(1)
    settings = RUNS[name]
    (length,) = settings.lengths
    train, dev = (transcript(data, split).sessions(length) for split in ("train", "dev"))
    task = AddresseeTask([train], dev, settings)
    return task.predictor(fit_network(task, work / f"{name}.checkpoint", Stopwatch(name)))

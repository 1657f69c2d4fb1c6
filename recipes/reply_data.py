"""The data of the shipped reply models."""

from dataclasses import replace

from bot_desks import bot_desks
from excerpts import cut_excerpts
from labelled_chats import labelled_stretches
from openings import cut_openings
from recipe import IRC

from towhom.datasets.chats import read_labelled, stated
from towhom.readers import read

ANNOTATED = [
    f"{IRC}/train",
    *(f"gitter/manual/{room}.txt" for room in ("Appium", "Typescript", "dl4j", "ethereum")),
]
SOURCES = [
    "Ubuntu IRC, train split (Kummerfeld et al. 2019, CC BY 4.0)",
    "Gitter: Appium, Typescript, dl4j and ethereum (LiveChat2021/LiveChat, MIT)",
    "Discord, train channels (MrAlders0n/meshcore-discord-archive, MIT)",
    "Model-labelled stretches of those Discord channels, of Gitter's appium room, and of "
    "qaload/qa_load, haskell-jp/slack-log, bytecodealliance/zulip-archive, NCAR/zulip-archive "
    "(all Apache-2.0) and freeCodeCamp/gitter-history (BSD-3-Clause)",
]


def model_labelled(data, split):
    """Return the stretches of recipes/labels, and those that the data folder has."""
    stretches = labelled_stretches(data, split)
    chats = [stated.label(name, list(read(messages))) for name, messages in stretches]
    folder = data / "model-labelled" / split
    return chats + read_labelled(folder) if folder.is_dir() else chats


def dev_chats(data):
    return model_labelled(data, "dev") + read_labelled(data / IRC / "dev")


def read_data(data, without=()):
    """Return train, dev and short excerpts, `without` these model-labelled communities."""
    annotated = read_labelled(data / path for path in ANNOTATED)
    native = read_labelled(data / "discord-replies/train")
    as_used, dev = (
        [chat for chat in chats if not any(name in chat.name for name in without)]
        for chats in (model_labelled(data, "train"), dev_chats(data))
    )
    excerpts = cut_excerpts([chat for chat in annotated if chat.links])
    excerpts += cut_openings(annotated, copies=3)
    excerpts += cut_openings([replace(chat.as_used(), replies={}) for chat in as_used], copies=1)
    excerpts += bot_desks(as_used + annotated, count=1500)
    return annotated + native + as_used, dev, excerpts

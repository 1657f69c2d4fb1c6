"""The data of the reply models, and the reranker's committee, which both of them need."""

from excerpts import cut_excerpts
from recipe import IRC, ROOT, Stopwatch

from towhom.labels import LabelledChat, read_labelled
from towhom.readers import read
from towhom.training.reranking.job import Settings, Training

TRAIN = {
    "Ubuntu IRC, train split (Kummerfeld et al. 2019, CC BY 4.0)": [f"{IRC}/train"],
    "Gitter: Appium, Typescript, dl4j and ethereum (LiveChat2021/LiveChat, MIT)": [
        f"gitter/manual/{room}.txt" for room in ("Appium", "Typescript", "dl4j", "ethereum")
    ],
    "Discord, train channels (MrAlders0n/meshcore-discord-archive, MIT)": ["discord-replies/train"],
}
DEV = [f"{IRC}/dev", "discord-replies/dev"]
UNLABELLED = "The unlabelled lines of those logs and of Gitter's appium room, model-labelled"
RAW_ROOM = "gitter/raw/appium_appium_chatFormat.ascii.txt"  # the other two overlap test rooms
WORK = ROOT / "build" / "reranker"


def read_data(folder):
    """Train, dev, excerpts and unlabelled chats."""
    chats = read_labelled(folder / path for paths in TRAIN.values() for path in paths)
    dev = read_labelled(folder / path for path in DEV)
    logs = [chat for chat in chats if chat.links]
    unlabelled = [_unlabelled(log.name, log.messages[: min(log.links)]) for log in logs]
    room = list(read(folder / RAW_ROOM))
    unlabelled += [_unlabelled(RAW_ROOM, room[n : n + 1000]) for n in range(0, len(room), 1000)]
    return chats, dev, cut_excerpts(logs), unlabelled


def _unlabelled(name, messages):
    return LabelledChat(name, [message for message in messages if message.kind == "message"])


def with_committee(data, work):
    """It is trained once, and then found in `work`."""
    training = Training(*data, Settings(), work)
    training.train_committee(Stopwatch("committee"))
    return training

"""Rebuilds the shipped reply model. If it is interrupted, run it again to go on."""

import torch
from excerpts import cut_excerpts
from recipe import IRC, Stopwatch, arguments

from towhom.labels import read_labelled
from towhom.runtime.folder import SHIPPED
from towhom.training.replies import Settings, train

TRAIN = {
    "Ubuntu IRC, train split (Kummerfeld et al. 2019, CC BY 4.0)": [f"{IRC}/train"],
    "Gitter: Appium, Typescript, dl4j and ethereum (LiveChat2021/LiveChat, MIT)": [
        f"gitter/manual/{room}.txt" for room in ("Appium", "Typescript", "dl4j", "ethereum")
    ],
    "Discord, train channels (MrAlders0n/meshcore-discord-archive, MIT)": ["discord-replies/train"],
}
DEV = [f"{IRC}/dev", "discord-replies/dev"]


if __name__ == "__main__":
    given = arguments(__doc__, out=SHIPPED / "default", seed=1)
    torch.set_num_threads(1)  # the network is too small for a second thread to pay
    chats = read_labelled(given.data / path for paths in TRAIN.values() for path in paths)
    dev = read_labelled(given.data / path for path in DEV)
    settings = Settings(seed=given.seed)
    excerpts = cut_excerpts([chat for chat in chats if chat.links])
    train(
        chats,
        dev,
        given.out,
        settings,
        sources=list(TRAIN),
        report=Stopwatch("default"),
        excerpts=excerpts,
    )

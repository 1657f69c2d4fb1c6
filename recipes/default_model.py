"""Rebuilds the shipped reply model. If it is interrupted, run it again to go on.

docs/training.md says where the data comes from and how it is laid out.
"""

import argparse
import time
from pathlib import Path

import torch

from towhom.labels import read_labelled
from towhom.runtime.folder import SHIPPED
from towhom.training.replies import Settings, train

IRC = "irc-disentanglement/data"
TRAIN = {
    "Ubuntu IRC, train split (Kummerfeld et al. 2019, CC BY 4.0)": [f"{IRC}/train"],
    "Gitter: Appium, Typescript, dl4j and ethereum (LiveChat2021/LiveChat, MIT)": [
        f"gitter/manual/{room}.txt" for room in ("Appium", "Typescript", "dl4j", "ethereum")
    ],
    "Discord, train channels (MrAlders0n/meshcore-discord-archive, MIT)": ["discord-replies/train"],
}
DEV = [f"{IRC}/dev", "discord-replies/dev"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared" / "data")
    parser.add_argument("--out", type=Path, default=SHIPPED / "default")
    parser.add_argument("--seed", type=int, default=1, help="1 did better than 0 on dev")
    arguments = parser.parse_args()
    torch.set_num_threads(1)  # the network is too small for a second thread to pay
    started = time.monotonic()

    def report(epoch, loss, dev_loss):
        minutes = (time.monotonic() - started) / 60
        print(f"Epoch {epoch}: loss {loss:.3f}, dev {dev_loss:.3f}, {minutes:.1f} min", flush=True)

    chats = read_labelled(arguments.data / path for paths in TRAIN.values() for path in paths)
    dev = read_labelled(arguments.data / path for path in DEV)
    settings = Settings(seed=arguments.seed)
    train(chats, dev, arguments.out, settings, sources=list(TRAIN), report=report)
    print(f"Wrote {arguments.out} in {(time.monotonic() - started) / 60:.1f} minutes.")


if __name__ == "__main__":
    main()

"""Rebuilds the shipped reply model. If it is interrupted, run it again to go on."""

import torch
from openings import cut_openings
from recipe import Stopwatch, arguments
from reply_data import TRAIN, UNLABELLED, WORK, read_data, with_committee

from towhom.runtime.folder import SHIPPED
from towhom.training.destination import Destination
from towhom.training.replies.job import train
from towhom.training.replies.task import Settings

SHAPE = {"hidden": 64, "meaning": 48}

if __name__ == "__main__":
    given = arguments(__doc__, out=SHIPPED / "default", work=WORK, seed=1)
    torch.set_num_threads(1)  # the network is too small for a second thread to pay
    chats, dev, excerpts, _ = data = read_data(given.data)
    train(
        chats,
        dev,
        Destination(given.out),
        Settings(seed=given.seed, shape=SHAPE),
        sources=[*TRAIN, UNLABELLED],
        excerpts=excerpts + cut_openings(chats),
        teacher=with_committee(data, given.work),
        report=Stopwatch("default"),
    )

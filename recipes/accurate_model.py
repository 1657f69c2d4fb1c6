"""Rebuilds the accurate model, on top of the default. If it is interrupted, run it again."""

import torch
from recipe import ROOT, Stopwatch, arguments
from reply_data import WORK, read_data, with_committee
from towhom.training.reranking.saving import save

from towhom.pipeline.models import load_models
from towhom.training.destination import Destination

OUT = ROOT / "packages" / "accurate" / "src" / "towhom_accurate" / "model"

if __name__ == "__main__":
    given = arguments(__doc__, out=OUT, work=WORK, first="default")
    torch.set_num_threads(1)
    _, dev, *_ = data = read_data(given.data)
    training = with_committee(data, given.work)
    training.start_again(Stopwatch("second committee"))
    training.tune(Stopwatch("tuning"))
    save(training, load_models(given.first), dev, Destination(given.out))

"""What `--model` stands for."""

import os
from dataclasses import dataclass
from functools import cache, cached_property

from towhom.addressees.model import AddresseeModel
from towhom.core.horizon import Horizon
from towhom.gate.model import GateModel
from towhom.replies.model import ReplyModel
from towhom.runtime.folder import ModelFolder, shipped_names


@dataclass(frozen=True)
class Models:
    """An addressee model answers only for addressees, so the default reply model goes with it."""

    replies: ReplyModel
    folder: ModelFolder
    addressees: AddresseeModel | None = None

    @property
    def horizon(self) -> Horizon:
        return self.replies.card.horizon

    @cached_property
    def gate(self) -> GateModel:
        return GateModel(self.folder)


def load_models(name: str | os.PathLike[str]) -> Models:
    """A shipped model is loaded once. A folder is read each time, since it may have changed."""
    return _shipped(name) if name in shipped_names() else _load(name)


def _load(name: str | os.PathLike[str]) -> Models:
    folder = ModelFolder(name, tasks=("replies", "addressees"))
    if folder.task == "replies":
        return Models(ReplyModel(folder), folder)
    return Models(load_models("default").replies, folder, AddresseeModel(folder))


_shipped = cache(_load)

"""Load the models that `--model` names."""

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
    """A folder's models. An addressee model comes with the default reply model."""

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
    """Load a shipped model once, and a folder each time, since it may have changed."""
    return _shipped(name) if name in shipped_names() else _load(name)


def _load(name: str | os.PathLike[str]) -> Models:
    folder = ModelFolder(name, tasks=("replies", "addressees"))
    if folder.task == "replies":
        return Models(ReplyModel(folder), folder)
    return Models(load_models("default").replies, folder, AddresseeModel(folder))


_shipped = cache(_load)

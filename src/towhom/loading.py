"""What `--model` stands for."""

import os
from dataclasses import dataclass
from functools import cache

from towhom.addressees.model import AddresseeModel
from towhom.replies.model import ReplyModel
from towhom.runtime.folder import ModelFolder, shipped_names


@dataclass(frozen=True)
class Models:
    """An addressee model answers only for addressees, so the default reply model goes with it."""

    replies: ReplyModel
    addressees: AddresseeModel | None = None


def load_models(name: str | os.PathLike[str]) -> Models:
    """A shipped model is loaded once. A folder is read each time, since it may have changed."""
    return _shipped(name) if name in shipped_names() else _load(name)


def _load(name: str | os.PathLike[str]) -> Models:
    folder = ModelFolder(name, tasks=("replies", "addressees"))
    if folder.task == "replies":
        return Models(ReplyModel(folder))
    return Models(load_models("default").replies, AddresseeModel(folder))


_shipped = cache(_load)

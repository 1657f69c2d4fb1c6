"""The training loop, which goes on from a checkpoint if it was interrupted."""

import copy
import hashlib
import math
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeVar

import torch
from torch import Tensor, nn

from towhom.core.log import log
from towhom.training.devices import beside, usable_device
from towhom.training.muon import Muon

Batch = TypeVar("Batch")
Report = Callable[[int, float, float], None]
"""Gets each epoch's number, training loss and dev loss."""
_LIBRARIES = {"torch", "transformers", *sys.stdlib_module_names}


class Task(Protocol[Batch]):
    def epoch(self, number: int) -> tuple[int, Iterable[Batch]]:
        """Return the number of batches and the batches, which depend on `number` alone."""

    def loss(self, network: nn.Module, batch: Batch) -> Tensor: ...

    def dev_loss(self, network: nn.Module) -> float:
        """Judge the network, which is on the training device. `beside` moves a batch there."""


def fit(
    network: nn.Module,
    groups: Sequence[dict[str, Any]],
    task: Task[Batch],
    *,
    epochs: int,
    seed: int,
    checkpoint: Path,
    fingerprint: str,
    report: Report,
    tolerance: float = 0,
    patience: float = math.inf,
    averaged: bool = True,
    device: str = "cpu",
) -> None:
    """Train the network, and leave it with the running average that did best on dev.

    `groups` are AdamW's, or Muon's if they have the key "muon". A checkpoint is used only if it has
    this `fingerprint` of the job, and the code that trains it is unchanged. The
    network and each batch are moved to `device`, and the network ends on the CPU.

    A later epoch is preferred unless it is worse by more than `tolerance`, and training stops after
    `patience` such epochs in a row. A run too short to be `averaged` is judged by its last weights.
    """
    average = copy.deepcopy(network).eval().requires_grad_(False).to(usable_device(device))
    network.to(device)
    optimizers = _optimizers(groups)
    fingerprint = f"{fingerprint} {_code_digest(task, *network.modules(), *optimizers)}"
    state: dict[str, Any] = {"fingerprint": fingerprint, "done": 0, "lowest": math.inf}
    if saved := _load(checkpoint, fingerprint):
        state = saved
        network.load_state_dict(state["network"])
        average.load_state_dict(state["average"])
        for optimizer, stored in zip(optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(stored)
        log.warning("Going on from epoch %d, saved in %s.", state["done"], checkpoint)

    for epoch in range(state["done"], epochs):
        if epoch - state.get("chosen", epoch) >= patience:
            break
        torch.manual_seed(seed * 1000 + epoch)
        network.train()
        steps, batches = task.epoch(epoch)
        share = min(1, (4 if epoch == 0 else 1) / max(steps, 1))  # averages about one epoch
        total, pull = torch.zeros((), device=device), share if averaged else 1
        for step, batch in enumerate(batches):
            progress = (epoch + (step + 1) / steps) / epochs
            pace = min(progress / 0.03, 1.02 - progress)  # warm up, then decay
            loss = task.loss(network, beside(network, batch))
            network.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(network.parameters(), 2.0)
            for optimizer in optimizers:
                for group in optimizer.param_groups:
                    group["lr"] = pace * group["full_rate"]
                optimizer.step()
            total += loss.detach()
            for mean, weight in zip(average.parameters(), network.parameters(), strict=True):
                if weight.requires_grad:
                    mean.lerp_(weight.detach(), pull)
        dev_loss = task.dev_loss(average)
        weights = copy.deepcopy(average.state_dict())
        if dev_loss <= state["lowest"] + tolerance or "best" not in state:
            state |= {"best": weights, "chosen": epoch + 1}
            state["lowest"] = min(state["lowest"], dev_loss)
        state |= {"done": epoch + 1, "average": weights}
        state |= {
            "network": network.state_dict(),
            "optimizers": [o.state_dict() for o in optimizers],
        }
        _save(state, checkpoint)
        report(epoch + 1, total.item() / max(steps, 1), dev_loss)
    network.load_state_dict(state["best"])
    network.cpu().eval()


def _optimizers(groups: Sequence[dict[str, Any]]) -> list[torch.optim.Optimizer]:
    groups = [group | {"full_rate": group["lr"]} for group in groups]
    adam = torch.optim.AdamW([group for group in groups if "muon" not in group], fused=True)
    others = [group for group in groups if "muon" in group]
    return [adam, Muon(others)] if others else [adam]


def is_checkpoint(path: Path) -> bool:
    """Tell whether a file starts like a checkpoint, so that a truncated one counts too."""
    try:
        with path.open("rb") as file:
            start = file.read(1024)
    except OSError:
        return False
    return not start or (start.startswith(b"PK\x03\x04") and b"fingerprint" in start)


def _code_digest(*parts: object) -> str:
    """Hash this file, and those that define these objects' classes but for the libraries' own."""
    digest = hashlib.sha256(Path(__file__).read_bytes())
    for name in sorted({kind.__module__ for part in parts for kind in type(part).__mro__}):
        file = getattr(sys.modules.get(name), "__file__", None)
        if file and name.partition(".")[0] not in _LIBRARIES:
            digest.update(Path(file).read_bytes())
    return digest.hexdigest()


def _save(state: dict[str, Any], checkpoint: Path) -> None:
    """Write the checkpoint whole, for its owner alone to read."""
    with tempfile.TemporaryDirectory(prefix=".checkpoint.", dir=checkpoint.parent) as scratch:
        torch.save(state, partial := Path(scratch, "state"))
        partial.chmod(0o600)
        partial.replace(checkpoint)


def _load(checkpoint: Path, fingerprint: str) -> dict[str, Any] | None:
    if not checkpoint.exists():
        return None
    try:
        state: dict[str, Any] = torch.load(checkpoint, "cpu", weights_only=True)
        if state["fingerprint"] == fingerprint:
            return state
    except Exception:
        pass
    log.warning("Starting afresh: %s is from other data, settings or code.", checkpoint)
    return None

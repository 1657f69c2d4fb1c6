"""Muon (Jordan et al. 2024), with which hidden layers learn in fewer steps than with Adam.

torch has its own, but that computes in bfloat16, which is slow on many processors.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.95
_ROUNDS, _POLYNOMIAL = 5, (3.4445, -4.775, 2.0315)
_LIKE_ADAM = 0.2  # the usual size of Adam's steps, so that the same rates serve


class Muon(torch.optim.Optimizer):
    """It steps along each matrix's momentum, with all of that's singular values set near 1."""

    def __init__(self, groups: Iterable[dict[str, Any]]) -> None:
        super().__init__(groups, {})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                if not (state := self.state[weight]):
                    state["momentum"] = torch.zeros_like(weight)
                momentum = state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM)
                direction = orthogonalised(weight.grad.lerp(momentum, _MOMENTUM))
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(direction, alpha=group["lr"] * _LIKE_ADAM * max(weight.shape) ** 0.5)


def orthogonalised(matrix: Tensor) -> Tensor:
    """Bring the singular values near 1, by Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    (a, b, c), matrix = _POLYNOMIAL, matrix / (matrix.norm() + 1e-7)
    for _ in range(_ROUNDS):
        square = matrix @ matrix.T
        matrix = matrix.addmm(square.addmm(square, square, beta=b, alpha=c), matrix, beta=a)
    return matrix


def matrices_of(module: nn.Module) -> list[Tensor]:
    """Return the weights that Muon suits: those of linear layers with several outputs."""
    layers = (layer for layer in module.modules() if isinstance(layer, nn.Linear))
    return [layer.weight for layer in layers if min(layer.weight.shape) > 1]

"""A vector for each piece of the vocabulary, such that a line's pieces add up to its meaning.

This gives the default model much of what a sentence encoder knows, for the price of a lookup.
"""

import numpy as np
import torch
from scipy.sparse import csr_matrix
from torch import Tensor

from towhom.training.reply_examples import Examples


@torch.no_grad()
def fit_senses(senses: Tensor, examples: Examples, meanings: Tensor) -> None:
    """Fills `senses` by ridge regression on the main axes of the lines' `meanings`."""
    size, width = senses.shape
    known = examples.sentences > 0
    pieces, targets = examples.pieces[known].numpy(), meanings[examples.sentences[known]]
    targets -= targets.mean(dim=0)
    axes = torch.linalg.eigh(targets.T @ targets).eigenvectors[:, -width:]
    lines, slots = pieces.nonzero()
    weights = (np.count_nonzero(pieces, axis=1).astype(np.float32) + 1) ** -0.5
    bags = csr_matrix((weights[lines], (lines, pieces[lines, slots])), (len(pieces), size))
    gram = torch.from_numpy((bags.T @ bags).toarray()) + torch.eye(size)
    senses.copy_(torch.linalg.solve(gram, torch.from_numpy(bags.T @ (targets @ axes).numpy())))

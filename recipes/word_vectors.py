"""Rebuild the shipped word vectors from a multilingual sentence encoder.

The encoder reads each of its commonest subwords alone, and each whole word of English BERT. The
results are centred, reduced and quantised, and a common piece is shortened, so that the sum over a
text follows its subject. No chat is read.
"""

import json
import math

import numpy as np
import torch
from recipe import ENCODER, arguments
from tokenizers import Tokenizer
from transformers import AutoModel

from towhom.core.text import fold, is_unspaced
from towhom.runtime.folder import SHIPPED
from towhom.runtime.word_index import hash_of
from towhom.runtime.word_vectors import FIRST, WORD_VECTORS, words_of

PIECES, SIZE, PARTS = 115_000, 256, 64
HALVED_AT = 3e-4  # the share of all text at which a piece counts half
WHITENING = 0.25  # 0 keeps the spread of each direction, and 0.5 makes them equal


def choose_pieces(tokenizer):
    """Return each piece's subwords, and its share of the encoder's own training text."""
    subwords, shares = {}, {}
    vocabulary = json.loads(tokenizer.to_str())["model"]["vocab"]
    for number, (subword, score) in sorted(enumerate(vocabulary), key=lambda entry: -entry[1][1]):
        bare = fold(subword).removeprefix(FIRST)
        if score < 0 and words_of(bare) == [bare]:
            piece = bare if is_unspaced(bare) else fold(subword)
            if not bare.isalnum() and not bare[1:]:  # a sign always stands alone
                piece = FIRST + bare
            if piece not in subwords or subword[1:] == bare:  # lower case reads as no name
                subwords[piece] = [number]
            shares[piece] = shares.get(piece, 0) + math.exp(score)
    english = Tokenizer.from_pretrained("google-bert/bert-base-uncased").get_vocab()
    words = [FIRST + word for word in sorted(english) if word.isascii() and word.isalpha()]
    for word in words:
        subwords.setdefault(word, tokenizer.encode(word[1:], add_special_tokens=False).ids)
    chosen = list(dict.fromkeys([*words, *sorted(shares, key=shares.get, reverse=True)]))
    chosen = list({hash_of(piece): piece for piece in reversed(chosen[:PIECES])}.values())
    return {piece: (subwords[piece], shares.get(piece, 0)) for piece in sorted(chosen, key=hash_of)}


@torch.no_grad()
def embed(sequences):
    encoder = AutoModel.from_pretrained(ENCODER).eval()
    vectors = torch.empty(len(sequences), encoder.config.hidden_size)
    lengths = torch.tensor([len(sequence) for sequence in sequences])
    for length in lengths.unique():
        for rows in (lengths == length).nonzero()[:, 0].split(512):
            subwords = torch.tensor([[0, *sequences[row], 2] for row in rows.tolist()])
            vectors[rows] = encoder(subwords).last_hidden_state.mean(dim=1)
    return vectors


def reduce(vectors):
    """Keep the main directions, turned at random so that all parts have a like spread."""
    vectors = vectors - vectors.mean(dim=0)
    variances, directions = torch.linalg.eigh(vectors.T @ vectors)
    turn = torch.linalg.qr(torch.randn(SIZE, SIZE)).Q
    return vectors @ (directions[:, -SIZE:] / variances[-SIZE:] ** WHITENING) @ turn


def quantise(part):
    """Return 256 centres by k-means, and the nearest one to each row."""
    sample = part[torch.randperm(len(part))[:12_000]]
    centres = sample[:256].clone()
    for _ in range(12):
        nearest = torch.cdist(sample, centres).argmin(dim=1, keepdim=True).expand_as(sample)
        centres.scatter_reduce_(0, nearest, sample, "mean", include_self=False)
    return centres, torch.cat(
        [torch.cdist(rows, centres).argmin(dim=1) for rows in part.split(2048)]
    )


def store(pieces, vectors, out):
    torch.manual_seed(0)
    vectors = reduce(vectors)
    lengths = vectors.norm(dim=1)
    shares = torch.tensor([share for _, share in pieces.values()])
    parts = (vectors / lengths[:, None]).chunk(PARTS, dim=1)
    codebook, codes = zip(*map(quantise, parts), strict=True)
    np.savez(
        out,
        hashes=np.array([hash_of(piece) for piece in pieces], np.uint32),
        codes=torch.stack(codes, dim=1).byte().numpy(),
        lengths=(lengths / lengths.median() * HALVED_AT / (HALVED_AT + shares)).half().numpy(),
        codebook=torch.stack(codebook).half().numpy(),
    )


if __name__ == "__main__":
    given = arguments(__doc__, out=SHIPPED / WORD_VECTORS)
    pieces = choose_pieces(Tokenizer.from_pretrained(ENCODER))
    store(pieces, embed([subwords for subwords, _ in pieces.values()]), given.out)

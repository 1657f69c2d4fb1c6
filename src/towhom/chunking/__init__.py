"""Cuts a chat into thread-sized pieces for search and language models."""

from towhom.chunking.calls import chunks, iter_chunks
from towhom.chunking.piece import Chunk

__all__ = ["Chunk", "chunks", "iter_chunks"]

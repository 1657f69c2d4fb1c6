"""Cut a chat into thread-sized chunks for search and language models."""

from towhom.chunking.calls import chunks, iter_chunks
from towhom.chunking.chunk import Chunk

__all__ = ["Chunk", "chunks", "iter_chunks"]

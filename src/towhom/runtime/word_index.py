"""Numbers for a model's known words, of which only hashes are stored."""

from collections.abc import Iterable
from zlib import crc32

PADDING, UNKNOWN = 0, 1


def hash_of(key: str) -> int:
    return crc32(key.encode("utf-8", "surrogatepass"))


class Index:
    def __init__(self, hashes: Iterable[int]) -> None:
        self.hashes = list(hashes)
        self._numbers = {known: number for number, known in enumerate(self.hashes, UNKNOWN + 1)}

    def __len__(self) -> int:
        return len(self.hashes) + UNKNOWN + 1

    def __contains__(self, key: str) -> bool:
        return hash_of(key) in self._numbers

    def get(self, key: str, default: int = PADDING) -> int:
        return self._numbers.get(hash_of(key), default)

    def numbers(self, keys: Iterable[str]) -> list[int]:
        number = self._numbers.get
        return [number(hash_of(key), UNKNOWN) for key in keys]

    def known(self, keys: Iterable[str]) -> list[int]:
        return [number for key in keys if (number := self.get(key))]

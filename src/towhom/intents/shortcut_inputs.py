"""What the shortcut to a turn's intent reads."""

from collections.abc import Sequence
from functools import lru_cache, partial

from towhom.intents.grams import Grams
from towhom.intents.meanings import Meanings
from towhom.runtime.graph import Array


class ShortcutInputs:
    def __init__(self, grams: Grams, meanings: Meanings | None) -> None:
        """Models before format 3 have no `meanings`, and read words as they are spelled."""
        self._grams, self._meanings = grams, meanings
        if meanings:
            self._mended = lru_cache(1 << 14)(partial(meanings.mended, is_known=grams.has_word))

    def of(self, folded: Sequence[str]) -> dict[str, Array]:
        inputs = {}
        if self._meanings:
            folded = [self._mended(word) for word in folded]
            inputs["meanings"] = self._meanings.of(folded)
        grams, values = self._grams.weigh(folded)
        return inputs | {"grams": grams, "values": values}

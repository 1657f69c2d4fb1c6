"""The `model.json` of an intent model, and the names of its other files."""

from typing import Annotated, Any

import msgspec

from towhom.runtime.folder import Card

TURN_GRAPH, SHORTCUT_GRAPH = "turn.onnx", "shortcut.onnx"
LONGEST_HISTORY = 20


class IntentCard(Card, kw_only=True):
    network: str
    history: Annotated[int, msgspec.Meta(ge=0, le=LONGEST_HISTORY)]
    width: Annotated[int, msgspec.Meta(gt=0, le=1 << 16)]
    """Of an utterance's vector."""
    encoder: str | None
    intents: list[str | None]
    slots: list[str]
    acts: list[str]
    out_of_scope: list[str]
    """The labels that were trained as None."""
    domain: list[str] = msgspec.field(default_factory=list)
    """The intents of a Rasa project's domain, which a button may send without any example."""
    network_weight: float
    shortcut_weight: float
    """The probabilities are the softmax of the two graphs' scores, at these weights."""
    null_bias: float = 0
    """Added to the score of null, which is rarer among examples than in use."""
    threshold: Annotated[float, msgspec.Meta(ge=0, le=1)]
    background_margin: float | None = None
    """The shortcut's last score is that of background text. A lead of this much rejects a turn."""
    word_vectors: bool = False
    """The folder has a copy of the word vectors, for the shortcut and for DiSAN."""
    training: dict[str, Any] = msgspec.field(default_factory=dict)
    scores: dict[str, Any] = msgspec.field(default_factory=dict)

    @property
    def reads_shapes(self) -> bool:
        """Tell whether the model knows long numbers and addresses by their shape alone."""
        return self.format_version >= 2

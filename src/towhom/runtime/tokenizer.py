"""Load a pretrained encoder's tokenizer."""

from typing import Any

from towhom.runtime.folder import TOKENIZER, ModelFolder


def tokenizer_of(definition: str, most_subwords: int) -> Any:
    """Build a tokenizer that truncates and never pads, from the text of a `tokenizer.json`."""
    from tokenizers import Tokenizer  # slow to import, and seldom needed

    tokenizer = Tokenizer.from_str(definition)
    tokenizer.no_padding()
    tokenizer.enable_truncation(most_subwords)
    tokenizer.encode("\U0001fbf9")  # Fail now if it has no subword for unknown characters.
    return tokenizer


def load_tokenizer(folder: ModelFolder, most_subwords: int) -> Any:
    definition = folder.read(TOKENIZER)
    try:
        return tokenizer_of(definition.decode("utf-8-sig"), most_subwords)
    except Exception as error:  # the library raises no narrower kind
        raise folder.damaged(TOKENIZER, error) from None

"""A pretrained transformer in DiSAN's place."""

import os
from typing import Any

import torch
from torch import Tensor, nn

from towhom.core.errors import ModelError
from towhom.intents.subwords import Subwords


class Pretrained(nn.Module):
    setup = 150
    """What a call costs before its first token, in tokens."""

    def __init__(self, transformer: Any) -> None:
        super().__init__()
        self.transformer, self.width = transformer, int(transformer.config.hidden_size)
        # Half precision trains faster where the CPU has it. The export is in full.
        self.quick: bool = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
        # A few thousand turns would move only some of the words, and away from the others.
        transformer.get_input_embeddings().requires_grad_(False)

    def forward(self, subwords: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
        """The subwords' states (B, S, D), and their mean (B, D), scaled to a mean square of 1."""
        exporting = torch.compiler.is_exporting()
        with torch.autocast("cpu", torch.bfloat16, enabled=self.quick and not exporting):
            mask = None if exporting else real.long()  # one turn, unpadded
            output = self.transformer(input_ids=subwords.clamp(min=0), attention_mask=mask)
        states = output.last_hidden_state.float() * real[..., None]
        return states, nn.functional.normalize(states.sum(dim=1), dim=-1) * self.width**0.5


def load_pretrained(name: str) -> tuple[Pretrained, Subwords]:
    """From a folder, or by name from the Hugging Face Hub. No code of the model's own is run."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import transformers

    logging: Any = transformers.logging
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        transformer = transformers.AutoModel.from_pretrained(
            name, trust_remote_code=False, dtype=torch.float32, attn_implementation="eager"
        )
        subwords = Subwords(tokenizer.backend_tokenizer.to_str())
        encoder = Pretrained(transformer).eval()
        encoder(torch.zeros(1, 2, dtype=torch.int64), torch.ones(1, 2, dtype=torch.bool))
    except Exception as error:  # the library raises many kinds
        cause = str(error).strip().partition("\n")[0][:200]
        raise ModelError(
            f"{name}: the encoder cannot be loaded ({cause}). Give the folder of a BERT-like model "
            "or, with a network, a name such as sentence-transformers/all-MiniLM-L6-v2."
        ) from None
    return encoder, subwords

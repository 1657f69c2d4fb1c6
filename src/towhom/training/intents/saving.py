"""Write a trained intent model's folder."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

import msgspec
import torch

from towhom.intents.card import SHORTCUT_GRAPH, TURN_GRAPH, IntentCard
from towhom.intents.history import DialogueHistory
from towhom.intents.vocabulary import COLUMNS, Vocabulary
from towhom.runtime.folder import FORMAT_VERSIONS, SHIPPED, TOKENIZER, VOCABULARY
from towhom.runtime.word_vectors import WORD_VECTORS, shipped_word_vectors
from towhom.training.export import export, public_name, write_card
from towhom.training.intents.learner import Learner
from towhom.training.intents.network import OneTurn
from towhom.training.intents.settings import Switch


def save(learner: Learner, training: Mapping[str, Any], folder: Path) -> IntentCard:
    lexicon, settings, stored = learner.lexicon, learner.settings, learner.lexicon.stored
    width, calibration = learner.network.encoder.width, learner.calibration
    earlier = DialogueHistory(learner.history).arrays(Vocabulary(stored), width, len(lexicon.slots))
    inputs = {name: (torch.from_numpy(array), "") for name, array in earlier.items()}
    if word_vectors := bool(learner.shortcut or settings.uses("word-vectors")):
        shutil.copyfile(SHIPPED / WORD_VECTORS, folder / WORD_VECTORS)
    meanings = torch.ones(5, shipped_word_vectors().size)
    if learner.tokenizer:
        inputs["tokens"] = torch.ones(1, 7, dtype=torch.int64), "- subwords"
        inputs["firsts"] = torch.ones(1, 5, dtype=torch.int64), "- words"
        (folder / TOKENIZER).write_text(learner.tokenizer.to_str(), "utf-8")
    else:
        inputs["tokens"] = torch.ones(1, 5, COLUMNS, dtype=torch.int64), "- words"
        if word_vectors:
            inputs["meanings"] = meanings[None], "- words"
    export(OneTurn(learner.network), inputs, folder / TURN_GRAPH)
    if shortcut := learner.shortcut:
        features = {
            "meanings": (meanings, "words"),
            "grams": (torch.zeros(3, dtype=torch.int64), "features"),
            "values": (torch.ones(3), "features"),
        }
        export(shortcut.graph, features, folder / SHORTCUT_GRAPH)
        stored = msgspec.structs.replace(stored, grams=shortcut.hashes, rarities=shortcut.rarities)
    (folder / VOCABULARY).write_bytes(msgspec.json.encode(stored) + b"\n")
    card = IntentCard(
        format_version=FORMAT_VERSIONS["intents"],
        task="intents",
        network=settings.network,
        history=learner.history,
        width=width,
        encoder=settings.encoder and public_name(settings.encoder),
        intents=lexicon.intents,
        slots=lexicon.slots,
        acts=lexicon.acts,
        out_of_scope=list(settings.out_of_scope),
        domain=learner.domain,
        network_weight=calibration.network_weight,
        shortcut_weight=calibration.shortcut_weight,
        null_bias=calibration.null_bias,
        threshold=calibration.threshold,
        background_margin=calibration.background_margin,
        word_vectors=word_vectors,
        training={
            **training,
            "preset": settings.preset,
            "switches": [switch for switch in get_args(Switch) if settings.uses(switch)],
            "without": settings.without,
            "epochs": settings.epochs,
            "seed": settings.seed,
        },
    )
    write_card(card, folder)
    return card

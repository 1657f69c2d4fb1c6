"""Read a Snips NLU data set, as JSON."""

from msgspec import Struct

from towhom.datasets.intents.bot import Bot, Example, join_parts
from towhom.datasets.intents.entities import BUILT_IN
from towhom.datasets.intents.files import File


class _Chunk(Struct):
    text: str
    entity: str | None = None
    slot_name: str | None = None


class _Utterance(Struct):
    data: list[_Chunk]


class _Intent(Struct):
    utterances: list[_Utterance]


class _Value(Struct):
    value: str
    synonyms: list[str] = []


class _Entity(Struct):
    data: list[_Value] = []
    use_synonyms: bool = True


class _Dataset(Struct):
    intents: dict[str, _Intent]
    entities: dict[str, _Entity] = {}


def read(file: File, bot: Bot) -> None:
    dataset = file.as_(_Dataset, "a Snips data set")
    bot.declared += dataset.intents
    kinds: dict[tuple[str, str], None] = {}
    for name, intent in dataset.intents.items():
        for chunks in (utterance.data for utterance in intent.utterances):
            text, spans = join_parts((c.text, c.slot_name or c.entity) for c in chunks)
            origin = file.at(chunks[0].text if chunks else name)
            bot.add_alone(Example(text, name, spans, origin), file.split)
            kinds.update({(c.slot_name or c.entity, c.entity): None for c in chunks if c.entity})
    for slot, kind in kinds:
        entity = dataset.entities.get(kind, _Entity())
        for value in entity.data:
            bot.add_value(slot, value.value, value.synonyms if entity.use_synonyms else None)
    bot.leave_out(BUILT_IN, *(kind for _, kind in kinds if kind.startswith("snips/")))

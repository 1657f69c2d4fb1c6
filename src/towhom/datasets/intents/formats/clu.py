"""Read a project of Azure's Conversational Language Understanding."""

from typing import Any

from msgspec import Struct

from towhom.datasets.intents import entities
from towhom.datasets.intents.bot import Bot, Example, SlotSpan
from towhom.datasets.intents.files import File


class _Synonyms(Struct):
    values: tuple[str, ...] = ()


class _Sublist(Struct):
    listKey: str
    synonyms: tuple[_Synonyms, ...] = ()


class _List(Struct):
    sublists: tuple[_Sublist, ...] = ()


class _Entity(Struct):
    category: str
    list: _List | None = None
    prebuilts: Any = None
    regex: Any = None


class _Mark(Struct):
    category: str
    offset: int
    length: int


class _Utterance(Struct):
    text: str
    intent: str
    entities: tuple[_Mark, ...] | None = None
    dataset: str | None = None


class _Intent(Struct):
    category: str = ""


class _Assets(Struct):
    utterances: tuple[_Utterance, ...]
    intents: tuple[_Intent, ...] = ()
    entities: tuple[_Entity, ...] = ()


class _Project(Struct):
    assets: _Assets


def read(file: File, bot: Bot) -> None:
    assets = file.as_(_Project, "a CLU project").assets
    bot.declared += (intent.category for intent in assets.intents)
    for entity in assets.entities:
        for sublist in entity.list.sublists if entity.list else ():
            values = [value for synonyms in sublist.synonyms for value in synonyms.values]
            bot.add_value(entity.category, sublist.listKey, values)
    bot.leave_out(entities.BUILT_IN, *(e.category for e in assets.entities if e.prebuilts))
    bot.leave_out(entities.REGEXES, *(e.category for e in assets.entities if e.regex))
    learned = {mark.category for said in assets.utterances for mark in said.entities or ()}
    only_listed = (e.category for e in assets.entities if e.category not in learned)
    phrases = entities.phrases_of(bot, only_listed)
    for said in assets.utterances:
        marks = (SlotSpan(m.category, m.offset, m.offset + m.length) for m in said.entities or ())
        marked = entities.innermost(entities.from_utf16(said.text, marks), bot)
        spans = entities.with_listed(said.text, marked, phrases)
        split = "test" if (said.dataset or "").lower() == "test" else file.split
        bot.add_alone(Example(said.text, said.intent, spans, file.at(said.text)), split)

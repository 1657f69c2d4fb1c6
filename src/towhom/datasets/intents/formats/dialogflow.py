"""Read a Dialogflow ES agent: `intents/NAME.json`, its `usersays` files and entities."""

import re
from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from towhom.core.errors import ChatFormatError
from towhom.datasets.intents import entities
from towhom.datasets.intents.bot import Bot, Example, Step, join_parts
from towhom.datasets.intents.files import File

_BESIDE = re.compile(r"(.*)_(?:usersays|entries)_[\w-]+\.json")
_REFERENCE = re.compile(r"(?<!\S)@\w")
_MAX_BEFORE = 20


class _Context(Struct):
    name: str
    lifespan: int = 1


class _Message(Struct):
    speech: str | list[str] = ""


class _Parameter(Struct):
    name: str = ""
    prompts: list[object] | None = None


class _Response(Struct):
    parameters: list[_Parameter] = []
    affectedContexts: list[_Context] = []
    messages: list[_Message] = []


class _Chunk(Struct):
    text: str = ""
    alias: str | None = None
    meta: str | None = None


class _Phrase(Struct):
    data: list[_Chunk]
    isTemplate: bool = False


class _Intent(Struct):
    name: str
    contexts: list[str] = []
    responses: list[_Response] = []
    events: list[object] = []
    userSays: list[_Phrase] = []
    """Older exports have the phrases here."""


class _Entity(Struct):
    name: str
    isRegexp: bool = False


class _Entry(Struct):
    value: str
    synonyms: list[str] = []


def read(files: list[File], bot: Bot) -> Iterator[File]:
    beside = defaultdict(list)
    for file in files:
        if found := _BESIDE.fullmatch(str(file.path)):
            beside[f"{found[1]}.json"].append(file)
    intents, slots_of = [], defaultdict[str, dict[str, None]](dict)
    for file in (file for file in files if file.path.parent.name == "intents"):
        if not (others := beside.pop(str(file.path), [])) and not file.has("name", "responses"):
            continue
        intents.append(intent := file.as_(_Intent, "a Dialogflow intent"))
        intent.name = intent.name.strip()
        bot.declared.append(intent.name)
        _read_phrases(file, intent.userSays, intent.name, slots_of, bot)
        for other in others:
            phrases = other.as_(list[_Phrase], "Dialogflow training phrases")
            _read_phrases(other, phrases, intent.name, slots_of, bot)
        asked = (p.name for response in intent.responses for p in response.parameters if p.prompts)
        bot.leave_out("the prompts for parameters", *asked)
        yield from (file, *others)
    for file in (file for others in beside.values() for file in others):
        if "_usersays_" in file.path.name and file.has("data"):
            raise ChatFormatError(
                f"{file.name}: expected the file of these phrases' intent beside it, in the folder "
                "`intents`, found none. Name the whole agent's folder or zip, or export it again."
            )
    if not intents:
        return
    _add_stories(intents, bot)
    bot.leave_out(entities.BUILT_IN, *(kind for kind in slots_of if kind.startswith("@sys.")))
    bot.leave_out("events", *(intent.name for intent in intents if intent.events))
    for file in (f for f in files if f.path.parent.name == "entities" and f.has("name")):
        entity = file.as_(_Entity, "a Dialogflow entity")
        if entity.isRegexp:
            bot.leave_out(entities.REGEXES, entity.name)
        for entries in [] if entity.isRegexp else beside[str(file.path)]:
            _read_entries(entries, entity.name, list(slots_of[f"@{entity.name}"]), bot)
        yield from (file, *beside[str(file.path)])
    yield from (file for file in files if file.path.name in ("agent.json", "package.json"))


def _read_phrases(
    file: File, phrases: list[_Phrase], intent: str, slots_of: dict[str, dict[str, None]], bot: Bot
) -> None:
    for phrase in phrases:
        parts = []
        for chunk in phrase.data:
            slot = None
            if chunk.meta and chunk.meta != "@sys.ignore":
                slot = chunk.alias or chunk.meta.removeprefix("@")
                slots_of[chunk.meta][slot] = None
            parts.append((chunk.text, slot))
        text, spans = join_parts(parts)
        if phrase.isTemplate:
            bot.leave_out("templates", text)
        else:
            origin = file.at(parts[0][0] if parts else "data")
            bot.add_alone(Example(text, intent, spans, origin), file.split)


def _read_entries(file: File, entity: str, slots: list[str], bot: Bot) -> None:
    for entry in file.as_(list[_Entry], "a Dialogflow entity's entries"):
        if _REFERENCE.search(entry.value):
            bot.leave_out("the parts of composite entities", entity)
            continue
        for slot in slots or [entity]:
            bot.add_value(slot, entry.value, entry.synonyms)


def _add_stories(intents: list[_Intent], bot: Bot) -> None:
    """Add a story for each intent after each of those that set its input contexts."""
    setters = defaultdict(list)
    for intent in intents:
        for context in (c for response in intent.responses for c in response.affectedContexts):
            if context.lifespan:
                setters[context.name.lower()].append(intent)
    for intent in (intent for intent in intents if intent.contexts):
        bot.leave_out("input contexts as strict conditions (they are learned)", *intent.contexts)
        fewest = min((setters[context.lower()] for context in intent.contexts), key=len)
        for before in fewest[:_MAX_BEFORE]:
            bot.stories.append([Step((before.name,)), Step((intent.name,), "", _speech(before))])


def _speech(intent: _Intent) -> str:
    said = (message.speech for response in intent.responses for message in response.messages)
    return " ".join(text if isinstance(text, str) else text[0] for text in said if text)

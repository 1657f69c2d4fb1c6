"""Read Rasa 2 and 3 YAML: examples, synonyms, lookups, stories, rules and responses."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any, TypeVar

from towhom.core.errors import ChatFormatError, Origin, excerpt
from towhom.datasets.intents.bot import UNLABELLED, Bot, Example, Step
from towhom.datasets.intents.entities import REGEXES
from towhom.datasets.intents.files import File
from towhom.datasets.intents.markup import read_markup
from towhom.datasets.intents.yaml_tree import Mapping, Sequence, Text, documents
from towhom.intents.history import joined

T = TypeVar("T")
_YAML = (".yml", ".yaml")
_SECTIONS = ("nlu", "stories", "rules", "responses", "intents", "forms", "slots", "pipeline")
_TRAINING = ("nlu", "stories", "rules")
_BESIDE_TRAINING = (*_SECTIONS, "version", "entities", "actions", "session_config", "language")
_ITEMS = ("intent", "synonym", "lookup", "regex")
_DOMAINS = ("domain", "domain.yml", "domain.yaml")
_KINDS: dict[type, str] = {Mapping: "names with values", Sequence: "a list", Text: "a text"}


def of_project(files: list[File], bot: Bot) -> list[File]:
    """Keep the files of a project that Rasa reads. The rest are reports and copies of data."""
    above = {place for file in files if file.suffix in _YAML for place in _places(file)}
    roots = {p.parent for p in above if p.name in _DOMAINS and p.parent / "data" in above}
    wanted = {root / name for root in roots for name in ("data", "tests", *_DOMAINS)}
    kept = []
    for file in files:
        places = _places(file)
        if roots.isdisjoint(places) or not wanted.isdisjoint(places):
            kept.append(file)
        else:
            bot.leave_out("files outside a Rasa project's data, domain and tests", file.name)
    return kept


def _places(file: File) -> tuple[PurePosixPath, ...]:
    return file.path, *file.path.parents


def read(files: list[File], bot: Bot) -> Iterator[File]:
    found = [
        _Document(file, document, bot)
        for file in files
        if file.suffix in _YAML or (file.named and bot.reading.format)
        for document in documents(file.text, file.name)
        if isinstance(document, Mapping) and any(key.lower() in _SECTIONS for key in document)
    ]
    responses = {name: text for document in found for name, text in document.responses()}
    for document in found:
        document.read_examples()
        document.read_stories(responses)
        yield document.file


class _Document:
    def __init__(self, file: File, root: Mapping, bot: Bot) -> None:
        self.file, self._bot = file, bot
        self._root = self._fields(root)
        is_test = not file.named and file.path.name.startswith("test_")  # Rasa's own rule
        self._split = file.split or ("test" if is_test else "")

    def responses(self) -> Iterator[tuple[str, str]]:
        for name, variants in self._as(self._root.get("responses"), Mapping).items():
            for variant in variants[:1] if isinstance(variants, list) else ():
                if isinstance(variant, dict) and isinstance(text := variant.get("text"), str):
                    yield str(name), str(text)

    def read_examples(self) -> None:
        bot = self._bot
        bot.leave_out("forms (their questions are in no story)", *self._names("forms"))
        self._check_sections()
        for node in self._as(self._root.get("nlu"), Sequence):
            item = self._fields(node)
            kind, *others = [key for key in item if key in _ITEMS] or [""]
            if others:
                raise self._error(
                    item[others[0]], f"found `{others[0]}` within `{kind}`. Start it with a dash."
                )
            name = self._as(item[kind], Text).strip() if kind else ""
            if not name or "examples" not in item:
                raise self._error(
                    node,
                    "expected `intent`, `synonym`, `lookup` or `regex` with a name, and `examples` "
                    f"below it, found {excerpt(list(map(str, item)))}. Add what is missing.",
                )
            lines = list(self._lines(item["examples"]))
            if kind == "regex":
                bot.leave_out(REGEXES, name)
            elif kind == "intent":
                bot.declared.append(name)
            for text, origin in lines:
                if kind == "synonym":
                    bot.add_synonym("", text, name)
                elif kind == "lookup":
                    bot.add_value(name, text)
                elif kind == "intent" and (example := self._example(text, name, origin)):
                    bot.add_alone(example, self.file.split)

    def read_stories(self, responses: dict[str, str]) -> None:
        for section in ("stories", "rules"):
            for story in self._as(self._root.get(section), Sequence):
                steps, turns = self._story(self._fields(story).get("steps"), responses)
                if turns and len(turns) == len(steps):
                    self._bot.add(turns, self._split)
                elif self._split != "test":
                    self._bot.stories.append(steps)
                    for turn in turns:
                        self._bot.add([turn], self._split)

    def _check_sections(self) -> None:
        if any(section in self._root for section in _TRAINING):
            unknown = (key for key in self._root if key not in _BESIDE_TRAINING)
            places = (f"{key} in {self.file.name}" for key in unknown)
            self._bot.leave_out("unknown sections (check their spelling and indentation)", *places)

    def _story(self, nodes: Any, responses: dict[str, str]) -> tuple[list[Step], list[Example]]:
        """Return the user's steps, and as examples those that have words and an intent."""
        steps, turns, act, prompt = [], [], "", ""
        for node in self._as(nodes, Sequence):
            step = self._fields(node)
            choices = [step, *map(self._fields, self._as(step.get("or"), Sequence))]
            intents = [self._as(c["intent"], Text).strip() for c in choices if "intent" in c]
            if "action" in step or "bot" in step:
                action = self._as(step.get("action"), Text).strip()
                if action != "action_listen":
                    said = responses.get(action) or self._as(step.get("bot"), Text)
                    act, prompt = action or act, joined(prompt, said)
            elif intents or "user" in step:
                steps.append(Step(tuple(intents), act, prompt))
                if text := self._as(step.get("user"), Text).strip():
                    origin, intent = self._at(step["user"]), intents[0] if intents else UNLABELLED
                    if text.startswith("/") or not intents:
                        self._bot.leave_out("story steps with no words or no intent", text)
                    elif turn := self._example(text, intent, origin, act, prompt):
                        turns.append(turn)
                act = prompt = ""
        return steps, turns

    def _example(self, marked: str, intent: str, origin: Origin, *before: Any) -> Example | None:
        try:
            text, spans = read_markup(marked, self._bot)
        except ValueError as problem:
            self._bot.reading.reject(origin, problem)
            return None
        return Example(text, intent, spans, origin, *before)

    def _lines(self, examples: Any) -> Iterator[tuple[str, Origin]]:
        if not isinstance(examples, Text):
            for node in self._as(examples, Sequence):
                text = self._fields(node).get("text", node) if isinstance(node, dict) else node
                yield self._as(text, Text).strip(), self._at(node)
            return
        if examples.style == ">":
            raise self._error(
                examples, "`>` joins the examples into one line. Write `examples: |`."
            )
        first_line = examples.line + 1 if examples.style == "|" else examples.line
        for number, line in enumerate(examples.split("\n"), first_line):
            origin, line = Origin(self.file.name, number), line.strip()
            if line.startswith("-"):
                yield line[1:].strip(), origin
            elif line and not line.startswith("#"):
                problem = f"expected an example after a dash, found {excerpt(line)}. Add the dash."
                self._bot.reading.reject(origin, problem)

    def _names(self, section: str) -> list[str]:
        node = self._root.get(section)
        return [str(name) for name in node] if isinstance(node, Mapping) else []

    def _fields(self, node: Any) -> dict[str, Any]:
        return {key.lower(): value for key, value in self._as(node, Mapping).items()}

    def _as(self, node: Any, kind: type[T]) -> T:
        """Check a node's kind, and return it. A missing or null node becomes an empty one."""
        if isinstance(node, kind):
            return node
        if node is None or node in ("", "null", "~"):
            return kind()
        raise self._error(
            node,
            f"expected {_KINDS[kind]}, found {_KINDS[type(node)]}. Check the dashes and the "
            "indentation, and put `|` after `examples:`.",
        )

    def _at(self, node: Any) -> Origin:
        return Origin(self.file.name, node.line)

    def _error(self, node: Any, problem: str) -> ChatFormatError:
        return ChatFormatError(f"{self._at(node)}: {problem}")

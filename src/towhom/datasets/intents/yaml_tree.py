"""YAML as dicts, lists and texts that know their line. No value is converted, and no tag is run."""

from typing import Any

import yaml

from towhom.core.errors import ChatFormatError, Origin, excerpt
from towhom.readers.reading import MAX_NESTING
from towhom.readers.records.messages import TOO_DEEP

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_PLAIN_TAGS = {
    None,
    "!",
    *(f"tag:yaml.org,2002:{t}" for t in ["str", "int", "float", "bool", "null", "map", "seq"]),
}
_GROWTH = 20


class Text(str):
    """Every scalar is one, so that an intent named `yes` or `007` stays as written."""

    line: int
    style: str | None


class Mapping(dict[Text, Any]):
    line: int


class Sequence(list[Any]):
    line: int


def documents(text: str, name: str) -> list[Any]:
    try:
        return _Builder(name, _GROWTH * len(text) + 1000).build(text)
    except yaml.YAMLError as error:
        mark, start = getattr(error, "problem_mark", None), getattr(error, "context_mark", None)
        line = mark.line + 1 if mark else text.count("\n", 0, getattr(error, "position", 0)) + 1
        cause = getattr(error, "problem", None) or getattr(error, "reason", "it cannot be read")
        since = (
            f", in what starts on line {start.line + 1}" if start and start.line + 1 < line else ""
        )
        raise ChatFormatError(
            f"{Origin(name, line)}: the YAML is broken ({cause}{since}). Indent with spaces, close "
            "each quote and bracket, and put `|` after `examples:`."
        ) from None


class _Builder:
    def __init__(self, name: str, budget: int) -> None:
        self._name, self._budget, self._size = name, budget, 0
        self._open: list[tuple[Any, list[Any], int]] = [(None, [], 0)]  # start, children, size
        self._anchors: dict[str, tuple[Any, int]] = {}

    def build(self, text: str) -> list[Any]:
        for event in yaml.parse(text, _LOADER):
            if (tag := getattr(event, "tag", None)) not in _PLAIN_TAGS:
                raise self._error(
                    event, f"expected plain YAML, found the tag {excerpt(tag)}. Remove it."
                )
            if isinstance(event, yaml.CollectionStartEvent):
                self._open.append((event, [], self._size))
                if len(self._open) > MAX_NESTING:
                    raise self._error(event, TOO_DEEP)
            elif isinstance(event, yaml.CollectionEndEvent):
                start, children, size = self._open.pop()
                mapping = isinstance(start, yaml.MappingStartEvent)
                self._add(
                    self._mapping(start, children) if mapping else Sequence(children), start, size
                )
            elif isinstance(event, yaml.ScalarEvent):
                scalar = Text(event.value)
                scalar.style, self._size = event.style, self._size + len(scalar)
                self._add(scalar, event, self._size - len(scalar))
            elif isinstance(event, yaml.AliasEvent):
                self._repeat(event)
        return self._open[0][1]

    def _add(self, node: Any, start: Any, size_before: int) -> None:
        node.line, self._size = start.start_mark.line + 1, self._size + 1
        if start.anchor:
            self._anchors[start.anchor] = node, self._size - size_before
        self._open[-1][1].append(node)

    def _repeat(self, alias: Any) -> None:
        if alias.anchor not in self._anchors:
            raise self._error(
                alias, f"*{alias.anchor} has no anchor before it. Add one, or quote it."
            )
        node, size = self._anchors[alias.anchor]
        self._size += size
        if self._size > self._budget:
            raise self._error(
                alias, f"aliases make the file over {_GROWTH} times as long. Use fewer."
            )
        self._open[-1][1].append(node)

    def _mapping(self, start: Any, children: list[Any]) -> Mapping:
        mapping = Mapping()
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key, Text):
                raise self._error(
                    start, "expected a name before the colon. Put the text in quotes."
                )
            if key in mapping:
                raise ChatFormatError(
                    f"{Origin(self._name, key.line)}: found the key {excerpt(str(key))} a second "
                    "time. Merge the two, or start a new item with a dash."
                )
            mapping[key] = value
        return mapping

    def _error(self, event: Any, problem: str) -> ChatFormatError:
        return ChatFormatError(f"{Origin(self._name, event.start_mark.line + 1)}: {problem}")

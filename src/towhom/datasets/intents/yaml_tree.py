"""Read YAML as dicts, lists and texts that know their line. No value is converted."""

from typing import Any, NoReturn

import yaml

from towhom.core.errors import ChatFormatError, Origin, excerpt
from towhom.readers.limits import MAX_NESTING, TOO_DEEP

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TYPES = ("str", "int", "float", "bool", "null", "map", "seq")
_PLAIN_TAGS = {None, "!", *(f"tag:yaml.org,2002:{name}" for name in _TYPES)}
_GROWTH = 20


class Text(str):
    """A scalar as written, so that an intent may be named `yes` or `007`."""

    line: int
    style: str | None


class Mapping(dict[Text, Any]):
    line: int


class Sequence(list[Any]):
    line: int


def documents(text: str, name: str) -> list[Any]:
    try:
        return _Builder(text, name).children(0)
    except yaml.YAMLError as error:
        mark, start = getattr(error, "problem_mark", None), getattr(error, "context_mark", None)
        line = mark.line + 1 if mark else text.count("\n", 0, getattr(error, "position", 0)) + 1
        cause = getattr(error, "problem", None) or getattr(error, "reason", "it cannot be read")
        first = start.line + 1 if start else line
        since = f", in what starts on line {first}" if first < line else ""
        raise ChatFormatError(
            f"{Origin(name, line)}: the YAML is broken ({cause}{since}). Indent with spaces, close "
            "each quote and bracket, and put `|` after `examples:`."
        ) from None


class _Builder:
    """Works on events, as `yaml.compose` has no limit on depth and refuses a reused anchor."""

    def __init__(self, text: str, name: str) -> None:
        self._events, self._name = yaml.parse(text, _LOADER), name
        self._size, self._max_size = 0, _GROWTH * len(text) + 1000
        self._anchors: dict[str, tuple[Any, int]] = {}

    def children(self, depth: int) -> list[Any]:
        """Build the nodes up to the end of the open collection, or else of the file."""
        nodes = []
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                nodes.append(self._node(event, depth + 1))
            elif isinstance(event, yaml.CollectionEndEvent):
                break
        return nodes

    def _node(self, event: Any, depth: int) -> Any:
        line, size_before = event.start_mark.line + 1, self._size
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event.anchor, line)
        if (tag := event.tag) not in _PLAIN_TAGS:
            self._fail(line, f"expected plain YAML, found the tag {excerpt(tag)}. Remove it.")
        node: Text | Mapping | Sequence
        if isinstance(event, yaml.ScalarEvent):
            node = Text(event.value)
            node.style, self._size = event.style, self._size + len(node)
        elif depth >= MAX_NESTING:
            self._fail(line, TOO_DEEP)
        elif isinstance(event, yaml.MappingStartEvent):
            node = self._mapping(self.children(depth), line)
        else:
            node = Sequence(self.children(depth))
        node.line, self._size = line, self._size + 1
        if event.anchor:
            self._anchors[event.anchor] = node, self._size - size_before
        return node

    def _alias(self, anchor: Any, line: int) -> Any:
        if anchor not in self._anchors:
            self._fail(line, f"*{anchor} has no anchor before it. Add one, or quote it.")
        node, size = self._anchors[anchor]
        self._size += size
        if self._size > self._max_size:
            self._fail(line, f"aliases make the file over {_GROWTH} times as long. Use fewer.")
        return node

    def _mapping(self, children: list[Any], line: int) -> Mapping:
        mapping = Mapping()
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key, Text):
                self._fail(line, "expected a name before the colon. Put the text in quotes.")
            if key in mapping:
                found = f"found the key {excerpt(str(key))} a second time."
                self._fail(key.line, f"{found} Merge the two, or start a new item with a dash.")
            mapping[key] = value
        return mapping

    def _fail(self, line: int, problem: str) -> NoReturn:
        raise ChatFormatError(f"{Origin(self._name, line)}: {problem}")

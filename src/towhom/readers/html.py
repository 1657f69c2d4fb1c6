"""Turn a message written in HTML into plain text."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser

from towhom.readers.limits import MAX_NESTING

_VOID = frozenset({"br", "hr", "img", "col", "input", "link", "meta", "source", "wbr"})
_HIDDEN = frozenset({"script", "style", "head"})
_BLOCKS = frozenset(
    {"p", "div", "li", "ul", "ol", "tr", "table", "hr", "pre", "details", "summary", "codeblock"}
    | {f"h{level}" for level in range(1, 7)}
)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
# On a tag that never ends, or an endless character number, html.parser stalls or raises.
_STRAY = re.compile(r"""<(?!/?[A-Za-z](?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*+>)|&(?=#\d{9})""")
_SPACES = re.compile("[ \t\xa0]+")
_INDENT = "\0"  # stands for a space in code until the others have been squeezed


@dataclass(slots=True)
class Element:
    tag: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Element | str"] = field(default_factory=list)
    quoted: bool = False
    """Whether it is inside a quotation."""

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute, "")

    def has_class(self, *names: str) -> bool:
        return any(name in names for name in self.get("class").split())

    def walk(self) -> Iterator["Element"]:
        """Yield this element and all those inside it."""
        yield self
        for child in self.children:
            if isinstance(child, Element):
                yield from child.walk()


Replace = Callable[[Element], str | None]
"""The text that an app's own element stands for, or None to read it as ordinary HTML."""


def parse_html(markup: str) -> Element:
    builder = _Builder()
    markup = _COMMENT.sub("", markup.replace(_INDENT, "").replace("\r\n", "\n"))
    builder.feed(_STRAY.sub(lambda stray: "&lt;" if stray[0] == "<" else "&amp;", markup))
    builder.close()
    return builder.open[0]


def plain_text(element: Element, replace: Replace = lambda _: None) -> str:
    """Return the text in an element: a line for each paragraph, with `> ` before quoted ones."""
    return "\n".join(_lines(_text_inside(element, replace, False))).replace(_INDENT, " ")


def _lines(text: str) -> Iterator[str]:
    return filter(None, (line.strip() for line in _SPACES.sub(" ", text).split("\n")))


def _text_inside(element: Element, replace: Replace, is_code: bool) -> str:
    parts = []
    for child in element.children:
        if isinstance(child, Element):
            parts.append(_text_of(child, replace, is_code))
        else:
            parts.append(child.replace(" ", _INDENT) if is_code else child)
    return "".join(parts)


def _text_of(element: Element, replace: Replace, is_code: bool) -> str:
    tag = element.tag
    if (replacement := replace(element)) is not None:
        return replacement
    if tag in _HIDDEN:
        return ""
    if tag == "br":
        return "\n"
    if tag == "img":
        return " [photo] "
    text = _text_inside(element, replace, is_code or tag == "pre")
    if tag == "blockquote":
        return "".join(f"\n> {line}" for line in _lines(text)) + "\n"
    if tag in ("td", "th"):
        return f"{text} "
    return f"\n{text}\n" if tag in _BLOCKS else text


class _Builder(HTMLParser):
    """Keeps tags as written, where an HTML5 parser would put later text inside `<emoji/>`."""

    def __init__(self) -> None:
        super().__init__()
        self.open = [Element()]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        parent = self.open[-1]
        quoted = parent.quoted or parent.tag == "blockquote"
        element = Element(tag, {name: value or "" for name, value in attrs}, [], quoted)
        parent.children.append(element)
        if tag not in _VOID and len(self.open) < MAX_NESTING:
            self.open.append(element)

    def handle_endtag(self, tag: str) -> None:
        for depth in range(len(self.open) - 1, 0, -1):
            if self.open[depth].tag == tag:
                del self.open[depth:]
                return

    def handle_data(self, data: str) -> None:
        self.open[-1].children.append(data)

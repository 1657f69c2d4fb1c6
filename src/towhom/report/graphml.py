"""Who talks to whom, as a directed graph in GraphML."""

import re
from typing import BinaryIO
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from towhom.report.facts import Chat
from towhom.report.figures import Entry, people, who_to_whom

_COUNTS = ("messages", "addressed", "questions", "unanswered", "answers")
_ATTRIBUTES = {
    "node": {"label": "string", "name": "string", "speaker_id": "string", "bot": "boolean"}
    | dict.fromkeys(_COUNTS, "int"),
    "edge": {"weight": "double", "messages": "int"},
}
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def write_graph(chat: Chat, file: BinaryIO) -> None:
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    for owner, attributes in _ATTRIBUTES.items():
        for name, kind in attributes.items():
            key = {"id": f"{owner}_{name}", "for": owner, "attr.name": name, "attr.type": kind}
            SubElement(root, "key", key)
    graph = SubElement(root, "graph", edgedefault="directed")
    nodes: dict[str, str] = {}  # GraphML allows few characters in an id
    for person in people(chat):
        node = nodes[person["id"]] = f"n{len(nodes)}"
        names = {"label": person["name"], "speaker_id": person["id"]}
        _describe(SubElement(graph, "node", id=node), person | names)
    for pair in who_to_whom(chat):
        source, target = nodes[pair["speaker_id"]], nodes[pair["addressee_id"]]
        _describe(SubElement(graph, "edge", source=source, target=target), pair)
    indent(root)
    ElementTree(root).write(file, "utf-8", xml_declaration=True)
    file.write(b"\n")


def _describe(element: Element, entry: Entry) -> None:
    for name in _ATTRIBUTES[element.tag]:
        value = entry[name]
        text = _NOT_XML.sub("\ufffd", value) if isinstance(value, str) else str(value).lower()
        SubElement(element, "data", key=f"{element.tag}_{name}").text = text

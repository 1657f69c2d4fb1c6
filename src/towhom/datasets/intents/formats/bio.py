"""Read a folder with `seq.in`, `seq.out` and `label`: words, BIO tags and intents."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from towhom.core.errors import Origin
from towhom.datasets.intents.bot import Bot, Example, SlotSpan
from towhom.datasets.intents.files import File


def read(files: list[File], bot: Bot) -> Iterator[File]:
    by_path = {file.path: file for file in files}
    for file in (file for file in files if file.path.name == "seq.in"):
        tags, labels = (by_path.get(file.path.with_name(name)) for name in ("seq.out", "label"))
        if tags is None or labels is None:
            continue
        rows = zip_longest(*(f.text.split("\n") for f in (file, tags, labels)), fillvalue="")
        for number, (line, tagged, label) in enumerate(rows, 1):
            words, origin = line.split(), Origin(file.name, number)
            if len(words) != len(tagged.split()) or (words and not label.strip()):
                bot.reading.reject(
                    origin,
                    f"expected a label and {len(words)} tags on this line of the files beside it, "
                    f"found {len(tagged.split())} tags. Line the three files up.",
                )
            elif words or label.strip():
                spans = tagged_spans(words, tagged.split())
                bot.add_alone(Example(" ".join(words), label.strip(), spans, origin), file.split)
        yield from (file, tags, labels)


def tagged_spans(words: Sequence[str], tags: Sequence[str]) -> tuple[SlotSpan, ...]:
    """Return the spans in the words joined by spaces. A run of one bare tag is one span."""
    spans: list[SlotSpan] = []
    start = 0
    for word, tag in zip(words, tags, strict=True):
        name, end = tag[2:] if tag[:2] in ("B-", "I-") else tag, start + len(word)
        if spans and (spans[-1].name, spans[-1].end) == (name, start - 1) and tag[:2] != "B-":
            spans[-1] = spans[-1]._replace(end=end)
        elif tag != "O" and word.strip():
            spans.append(SlotSpan(name, start, end))
        start = end + 1
    return tuple(spans)

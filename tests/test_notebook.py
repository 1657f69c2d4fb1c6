import re
from html.parser import HTMLParser

from chats import busy_chat, said
from msgspec.structs import replace

import towhom
from towhom.core.analysis import Analysis
from towhom.core.parses import IntentCandidate, Slot
from towhom.writers.notebook import MOST_CHARACTERS, MOST_MESSAGES


class Page(HTMLParser):
    def __init__(self, result):
        super().__init__()
        self.tags, self.attributes, self.nodes = [], set(), []
        self.feed(result._repr_html_())
        self.text = "".join(self.nodes)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.nodes.append(data)


def linked(*lines):
    """An analysis of (speaker, text, parent)."""
    stated = [(who, text, {"reply_to": to, "reply_source": "user"}) for who, text, to in lines]
    return towhom.analyze(said(*stated))


def test_each_thread_is_shown_by_itself_with_who_speaks_to_whom():
    result = linked(
        ("ana", "printer is dead", None),
        ("bo", "lunch?", None),
        ("cy", "plug it in", "0"),
        ("di", "or kick it", "0"),
    )
    text = Page(result).text
    assert re.search("Thread 0 · 3 messages.*dead.*cy → ana.*di → ana.*Thread 1.*bo → room", text)
    assert text.count("↩") == 1 and "or kick it ↩0" in text
    assert len(set(re.findall(r"solid (#\w+)", result._repr_html_()))) == 2
    assert "lunch?" in (alone := Page(result.threads[1]).text) and "dead" not in alone


def test_doubt_intents_and_slots_are_shown():
    first, second, third = linked(("ana", "a", None), ("bo", "b", "0"), ("cy", "two buns", "0"))
    third = replace(
        third,
        reply_probability=0.4,
        addressee_probability=0.4,
        intent="order",
        intent_probability=0.7,
        intent_ranking=[IntentCandidate("order", 0.7), IntentCandidate(None, 0.3)],
        slots=[Slot("item", 4, 8, "bun")],
    )
    text = Page(Analysis([first, second, third])).text
    for shown in ("bo → anab", "cy → ana?", "↩0?", "order 70%", "item=bun", "(out of scope) 30%"):
        assert shown in text


def test_markup_and_formulas_stay_text_in_every_field():
    bad = "<img src=x onerror=f()>\"'&amp; $x$ \\(y\\)"
    [row] = linked((bad, bad, None))
    row = replace(row, id="<i>", thread="<u>", reply_to="<s>", channel=bad, addressees=[bad])
    row = replace(row, intent=bad, intent_probability=1.0, slots=[Slot(bad, 0, 1, bad)])
    page = Page(Analysis([replace(row, intent_ranking=[IntentCandidate(bad, 1.0)])]))
    assert page.text.count(bad) == 8
    assert set(page.tags) <= {"div", "span", "b", "table", "tr", "td"}
    assert page.attributes <= {"style", "class", "dir"}
    assert all(len(node) == 1 for node in page.nodes if "$" in node or "\\" in node)


def test_a_large_result_says_how_much_is_left_out():
    page = Page(towhom.analyze(busy_chat(600)))
    assert page.tags.count("tr") == MOST_MESSAGES
    assert "Showing 200 of 600 messages" in page.text and "other 400, look at .threads" in page.text


def test_long_texts_do_not_make_the_output_large():
    [row] = linked(("ana", "hi", None))
    [thread] = Analysis(replace(row, id=str(n), text="$" * 10**6) for n in range(300)).threads
    assert len(thread._repr_html_()) < MOST_CHARACTERS + 50_000
    assert "look at .messages" in Page(thread).text


def test_an_empty_result_says_so():
    assert Page(Analysis([])).text == "No spoken messages."

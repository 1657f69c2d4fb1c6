"""Slots, from a tagger's guesses and a bot's patterns, lists, roles and built-in types."""

import json
import re
from pathlib import Path
from random import Random

import msgspec
import numpy as np
import pytest
from bots import left_out, read

from towhom import EntityFinder, Parse, Slot, load_intents
from towhom.datasets.intents.pattern_values import values_of
from towhom.intents.built_in import with_entities
from towhom.intents.labels import label_of
from towhom.intents.patterns import Pattern
from towhom.intents.slot_rules import SlotRule, cue_before
from towhom.intents.slots import SlotReader
from towhom.intents.spans import FORBIDDEN, allowed_moves, tags_of
from towhom.intents.vocabulary import StoredVocabulary
from towhom.intents.words import words_of

TRAVEL = Path(__file__).parent / "fixtures/travel.yml"
LABELS = ["account", "booking", "city", label_of("city", "to")]
SIGNS = "ab1 -(?:)[]|*+{2}\\^$."


@pytest.fixture(scope="module")
def stored():
    pytest.importorskip("torch")
    from towhom.training.intents.slot_rules import slot_rules
    from towhom.training.intents.slot_values import complete_slots

    bot = read(TRAVEL)
    complete_slots(bot)
    rules = slot_rules(bot.conversations, bot)
    return msgspec.json.encode(StoredVocabulary([], [], synonyms=bot.synonyms, rules=rules))


def slots_of(stored, text, intent, **tagged):
    """Read a text as if the tagger had put each label on the given words."""
    spans = [
        (LABELS.index(label_of(*key.split("_"))), at := text.index(words), at + len(words))
        for key, words in tagged.items()
    ]
    words, size = words_of(text), 2 * len(LABELS) + 1
    reader = SlotReader(LABELS, msgspec.json.decode(stored, type=StoredVocabulary))
    scores = np.eye(size)[tags_of(words.places, spans)]
    return reader.read(text, words, scores, np.zeros((size, size)), intent)


def values(*arguments, **tagged):
    return [slot.value for slot in slots_of(*arguments, **tagged)]


@pytest.mark.parametrize(
    ("tagged", "value"),
    [
        ("Savings.", "Savings"),
        ("LN-20448?", "LN-20448"),
        ("Fund - East, thanks", "Fund - East"),
        ("yes, Holidays! 🙂", "Holidays"),
        ('"Rainy day"', "Rainy day"),
        ("Fund (old))", "Fund (old)"),
        ("Acme Inc.", "Acme Inc."),
        ("Portland, Oregon", "Portland, Oregon"),
        ("-5%", "-5%"),
    ],
)
def test_a_slot_ends_with_its_value_even_in_a_model_without_rules(tagged, value):
    assert values(b'{"tokens":[],"cues":[]}', f"use {tagged}", "pay", account=tagged) == [value]


def test_a_known_value_ends_before_the_next_clause(stored):
    text = "Savings, if you can"
    assert values(stored, text, "pay", account=text) == ["Savings"]


def test_two_marked_values_in_one_span_are_two_slots(stored):
    text = 'Savings and "Fund - East"'
    assert values(stored, text, "pay", account=text) == ["Savings", "Fund - East"]
    assert values(stored, "Savings and Loan", "pay", account="Savings and Loan")[1:] == []


def test_a_role_is_chosen_by_the_word_before_or_else_at_the_first_word(stored):
    assert slots_of(stored, 'to "Bergen"', "book", city="Bergen")[0].role == "to"
    reader = SlotReader(LABELS, msgspec.json.decode(stored, type=StoredVocabulary))
    scores = np.eye(9)[[0, 7, 6]] * [[1], [2], [9]] + np.eye(9)[[0, 5, 0]]
    moves = np.where(allowed_moves(9), 0, FORBIDDEN)
    found = reader.read("in New York", words_of("in New York"), scores, moves, "book")
    assert found == [Slot("city", 3, 11, "New York", role="to")]


@pytest.mark.parametrize("text", ["to the Bergen one", "TO MY Bergen office", "to l'Bergen"])
def test_an_article_or_a_possessive_does_not_hide_the_word_that_gives_a_role(stored, text):
    assert slots_of(stored, text, "book", city="Bergen")[0].role == "to"


@pytest.mark.parametrize("word", ["a", "an", "das", "de"])
def test_an_article_that_is_also_a_preposition_can_give_a_role(word):
    assert cue_before(f"x {word} ", 9) == cue_before(f"y {word} ", 9) != ""


def test_a_pattern_finds_mends_and_refuses(stored):
    assert values(stored, "(AB-12345) or CD-54321?", "pay") == ["AB-12345", "CD-54321"]
    assert values(stored, "is AB-12345 late", "status", booking="12345 late") == ["AB-12345"]
    assert values(stored, "is AB-123456 late", "status", booking="AB-123456") == []


def test_listed_values_resolve_and_an_exact_spelling_wins(stored):
    typed = ["sao paulo", "LODZ", "Peña", "Pena", "PEÑA", "lba", "new YORK", "Bergen"]
    found = [value for text in typed for value in values(stored, text, "book", city=text)]
    assert found == ["São Paulo", "Łódź", "Peña", "Pena", "Peña", "Leeds", "New York", "Bergen"]
    assert b"Paulo" not in stored


def test_a_list_mends_the_tagger_and_keeps_its_role(stored):
    found = slots_of(stored, "to São Paulo", "book", city_to="São")
    assert found == [Slot("city", 3, 12, "São Paulo", role="to")]
    assert values(stored, "Leeds or Lodz", "book", city="Leeds or Lodz") == ["Leeds", "Łódź"]
    assert values(stored, "a nice seat to Lodz", "book") == ["Łódź"]
    assert values(stored, "the Lodz bill", "pay") == []
    assert [slot.name for slot in slots_of(stored, "to LBA", "book", account="LBA")] == ["city"]


@pytest.mark.parametrize(
    ("pattern", "text", "found"),
    [
        (r"^\d{5}$", "at 12345, not 123456", ["12345"]),
        (r"\d{5}|\d{5}-\d{4}", "12345-6789", ["12345-6789"]),
        (r"(?<=order )\w+", "my order Ж7 or B8", ["Ж7"]),
        (r"(?i)\b(?=\w*\d)[A-Z0-9]{6}(?!-)", "please ab12cd-1 xy34zz", ["xy34zz"]),
        (r"[A-Z]\d+", "订单A12到了吗", ["A12"]),
        (r"(a+)+b", "a" * 2000, []),
        (r"(\w+\s?)*!", "word " * 400, []),
    ],
    ids=range(7),
)
def test_patterns_match_whole_words_and_never_backtrack(pattern, text, found):
    assert [text[start:end] for start, end in Pattern(pattern).spans(text)] == found


def test_any_pattern_runs_or_is_refused():
    rng = Random(0)
    for _ in range(1000):
        source = "".join(rng.choices(SIGNS, k=rng.randint(0, 8)))
        values_of(source, 2)
        try:
            pattern = Pattern(source)
        except ValueError:
            continue
        assert all(start < end for start, end in pattern.spans("a b1 -ab aa (1)")), source


def test_made_up_values_match_their_pattern():
    pattern = r"(?:ORD|inv)-[^a-z\s]{2}\d{3,}\w?"
    made_up = values_of(pattern, 20)
    assert len(made_up) > 10 and all(re.fullmatch(pattern, value) for value in made_up)
    assert values_of(r"((a{999}){999}){999}", 5) == []


def test_training_names_an_unusable_pattern_and_marks_built_in_slots(save):
    pytest.importorskip("torch")
    from towhom.training.intents.slot_values import complete_slots

    bot = read(save("nlu.yml", TRAVEL.read_text("utf-8").replace(r"[A-Z]{2}-", r"(.)\1")))
    bot.built_in["when"] = "time"
    complete_slots(bot)
    assert [name.split()[0] for name in left_out(bot)] == ["booking"]
    parts = (part for c in bot.conversations for turn in c.turns for part in turn.parts())
    assert [text for text, slot in parts if slot == "when"] == ["tomorrow", "Friday", "next Monday"]


def test_entities_mend_and_resolve_slots_of_a_built_in_type():
    pytest.importorskip("text_to_num")
    rules = {part: SlotRule(type="time", time_part=part) for part in ("day", "clock")}

    def resolved(text, *slots):
        found = with_entities(text, list(slots), rules, EntityFinder(), "2025-03-12T10:00")[1]
        return [(slot.name, slot.value, slot.resolved) for slot in found]

    assert resolved("come March 20 at noon", Slot("day", 14, 21, "at noon", type="time")) == [
        ("day", "March 20", "2025-03-20"),
        ("clock", "noon", "2025-03-20T12:00:00"),
    ]
    assert [slot[:2] for slot in resolved("Friday morning")] == [
        ("day", "Friday"),
        ("clock", "morning"),
    ]
    assert resolved("tonight") == [("clock", "tonight", "2025-03-12T18:00:00")]
    answer = Slot("clock", 0, 4, "four", type="time")
    assert resolved("four", answer) == [("clock", "four", "2025-03-12T16:00:00")]
    price = Slot("price", 0, 10, "pay 100 kr", type="money")
    assert resolved("pay 100 kr", price) == [("price", "100 kr", 100)]
    assert resolved("soon", answer._replace(value="soon")) == [("clock", "soon", None)]


def test_rasa_gets_roles_and_ducklings_names():
    pytest.importorskip("fastapi")
    from towhom.server.rasa.entities import entities_of

    model = load_intents(TRAVEL.parent / "intents-v2")
    parse = Parse(None, 1, [], [Slot("city", 0, 4, "Oslo", role="to")])
    city, price = entities_of(parse, "Oslo for €5", model, EntityFinder())
    assert (city["entity"], city["role"]) == ("city", "to")
    assert (price["entity"], price["value"]) == ("amount-of-money", 5)
    assert price["additional_info"]["unit"] == "EUR"


@pytest.mark.slow
def test_the_cases_of_patterns_and_lookups(data, tmp_path, no_export):
    from towhom.training import train_intents

    names = "intents-regex-entity", "intents-lookup-and-synonym-unseen"
    folders = [data.parent / "more-cases" / name for name in names]
    train_intents([folder / "nlu.yml" for folder in folders], tmp_path / "model", epochs=20)
    model = load_intents(tmp_path / "model")
    for folder in folders:
        for expected in json.loads((folder / "expect.json").read_bytes())["parses"]:
            parse = model.parse(expected["text"])
            slots = {slot.name: slot.value for slot in parse.slots}
            assert (parse.intent, slots) == (expected["intent"], expected["slots"]), expected

"""Reading a bot's training data."""

import json
import zipfile
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from towhom import ChatFormatError
from towhom.datasets.intents import files, of_split, read_bot
from towhom.datasets.intents.bot import Bot, SlotSpan, join_parts
from towhom.datasets.intents.entities import from_utf16
from towhom.datasets.intents.markup import read_markup
from towhom.datasets.intents.yaml_tree import documents
from towhom.readers.reading import Reading
from towhom.readers.turns import TURN_FIELDS


def read(path, out_of_scope=(), **reading):
    return read_bot([path], Reading(**reading), out_of_scope)


def turns(bot):
    return [turn for conversation in bot.conversations for turn in conversation.turns]


def plainly(bot):
    return [
        (t.text, t.intent, {name: t.text[start:end] for name, start, end in t.spans or ()})
        for t in turns(bot)
    ]


def left_out(bot):
    return {name for names in bot.left_out.values() for name in names}


def day(start, end, name="day"):
    return {"name": name, "start": start, "end": end}


def test_a_bots_turn_goes_with_the_users_next_in_its_own_conversation(save):
    rows = [
        {"conversation": "a", "text": "book", "intent": "book"},
        {"conversation": 7, "Role": "BOT", "text": "Hello.", "act": "greet"},
        {"conversation": "a", "role": "bot", "act": "ask_day", "text": "When?"},
        {"conversation": "a", "role": "bot", "text": "We open at 9."},
        {"conversation": "a", "text": "on Friday ", "intent": "day", "slots": [day(2, 10)]},
        {"conversation": 7, "text": "what?", "intent": None},
        {"conversation": 7, "text": "hm"},
    ]
    first, second = read(save("turns.jsonl", rows)).conversations
    assert [(t.act, t.prompt, t.spans) for t in first.turns] == [
        ("", "", ()),
        ("ask_day", "When? We open at 9.", (("day", 3, 9),)),
    ]
    assert [(t.intent, t.context_only) for t in second.turns] == [(None, False), ("", True)]


def test_without_a_conversation_only_a_bots_turn_joins_two(save):
    said = [{"text": text, "intent": text} for text in "abc"]
    found = read(save("t.jsonl", [*said[:2], {"role": "bot", "text": "?"}, said[2]])).conversations
    assert [([t.text for t in c.turns], c.alone) for c in found] == [
        (["a"], True),
        (["b", "c"], False),
    ]


TABLE = 'text,intent\n"tea, on [Friday](day)",order\nthé,None\n'


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        TABLE.encode("utf-16"),
        TABLE.encode("cp1252"),
        "Intents, March\n\nLABEL;Utterance;\norder;tea, on [Friday](day);\n;;\n None ;thé;\n",
        'text,intent,slots\n"tea, on [Friday](day)",order,\nthé,None,\n',
        "Text\tCategory\ntea, on [Friday](day)\torder\nthé\tNone",
        'text,intent,slots\n"tea, on Friday",order,'
        '"[{""name"":""day"",""start"":8,""end"":14}]"\nthé,None,\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(save, content):
    expected = [("tea, on Friday", "order", {"day": "Friday"}), ("thé", "None", {})]
    assert plainly(read(save("bot.CSV", content))) == expected


def test_a_marked_slots_name_may_have_spaces(save):
    bot = read(save("bot.csv", "text,intent\non [Friday](start day),go\n"))
    assert plainly(bot) == [("on Friday", "go", {"start day": "Friday"})]


def test_a_bot_in_a_speaker_column_is_pointed_out(save, caplog):
    path = save("bot.csv", "session,Speaker,text,intent\n1,Bot,When?,\n1,User,now,time\n")
    bot = read(path, columns={"role": "Speaker"}, fields=TURN_FIELDS)
    assert [t.prompt for t in turns(bot)] == ["When?"]
    assert not caplog.text
    read(path)
    assert "bot.csv, line 2" in caplog.text and "--column role=Speaker" in caplog.text


def test_only_a_named_label_is_out_of_scope(save):
    assert [t.intent for t in turns(read(save("b.csv", TABLE), ["None"]))] == ["order", None]


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ({"slots": [day(3, 99)]}, "out of range. Count"),
        ({"slots": [day(-1, 2)]}, "out of range"),
        ({"slots": [day(4, 4)]}, "out of range"),
        ({"slots": [day(2, 3)]}, "only spaces"),
        ({"slots": [day(0, 5), day(3, 9, "time")]}, "do not overlap.*Shorten"),
        ({"slots": [{"name": "day"}]}, "name, start and end"),
        ({"slots": {"day": "Friday"}}, "a list of slots"),
        ({"intent": ["a"]}, "'intent' to be a string"),
        ({"intent": ""}, "expected an intent"),
        ({"role": "cat"}, "'user' or 'bot'"),
        ({"text": 5}, "'text' to be a string"),
    ],
)
def test_a_bad_turn_is_named_by_file_and_line_or_skipped(save, row, words):
    good = {"text": "on Friday", "intent": "day"}
    path = save("turns.jsonl", [good, good | row])
    with pytest.raises(ChatFormatError, match=f"turns.jsonl, line 2: .*{words}"):
        read(path)
    assert len(turns(read(path, skip_bad=True))) == 1


def test_other_files_in_a_folder_are_passed_over(save, tmp_path, caplog):
    save("bot.csv", TABLE), save("people.jsonl", [{"name": "Ana"}])
    save("model/vocabulary.json", json.dumps({"tokens": list(range(300_000))}))
    assert len(turns(read(tmp_path))) == 2 and "vocabulary.json, " in caplog.text


def test_an_empty_turn_is_skipped_with_a_warning(save, caplog):
    assert len(turns(read(save("bot.csv", "text,intent\n ,a\nhi,b\n")))) == 1
    assert "empty turn" in caplog.text and "bot.csv, line 2" in caplog.text


RASA = """\
version: "3.1"
nlu:
- intent: yes
  examples: |
    - yes: [ok]
    # a comment
    - to [NYC]{"entity": "city", "value": "New York", "role": "to"} on [Fri](day:Friday)
- intent: 007
  examples:
  - text: |
      see [this](https://example.com)
    metadata: {mood: calm}
- synonym: Paris
  examples: |
    - city of light
- lookup: city
  examples: |
    - Oslo
- regex: zip
  examples: |
    - [0-9]{5}
"""
STORIES = """\
rules:
- rule: ask
  steps:
  - or: [{intent: yes}, {intent: 007}]
  - action: utter_ask
  - active_loop: null
  - intent: yes
"""


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_rasa_project(save, tmp_path, saved):
    save("bot/data/nlu.yml", saved(RASA))
    save("bot/data/rules.YAML", saved(STORIES))
    save("bot/domain.yml", "responses:\n  utter_ask:\n  - text: Sure?\n")
    save("bot/models/old.tar.gz", b"not read")
    save("bot/tests/test_it.yml", "stories:\n- steps:\n  - {intent: yes, user: aye}\n")
    bot = read(tmp_path / "bot")
    assert plainly(bot) == [
        ("yes: [ok]", "yes", {}),
        ("to NYC on Fri", "yes", {"city": "NYC", "day": "Fri"}),
        ("see [this](https://example.com)", "007", {}),
        ("aye", "yes", {}),
    ]
    assert [t.origin.number for t in turns(bot)[:2]] == [5, 7]
    assert [c.split for c in bot.conversations] == ["", "", "", "test"]
    assert bot.stories == [[(("yes", "007"), "", ""), (("yes",), "utter_ask", "Sure?")]]
    assert bot.synonyms == {
        "city": {"nyc": "New York"},
        "day": {"fri": "Friday"},
        "": {"city of light": "Paris"},
    }
    assert (bot.lists, left_out(bot)) == ({"city": {"Oslo": None}}, {"zip", "city/to"})


def nlu(intent, text):
    return f"nlu:\n- intent: {intent}\n  examples: |\n    - {text}\n"


def test_of_a_rasa_project_only_data_domain_and_tests_are_read(save, tmp_path):
    save("bot/data/nlu.yml", nlu("greet", "hi")), save("bot/domain/main.yml", "intents: [greet]")
    save("bot/tests/nlu.yml", nlu("greet", "hey")), save("more.csv", "text,intent\nbye,leave")
    others = [
        save("bot/train_test_split/test_data.yml", nlu("greet", "hi")),
        save("bot/results/intent_errors.json", json.dumps([{"text": "hey", "intent": "greet"}])),
        save("bot/compose.yml", "ports: !reset []"),
    ]
    bot = read(tmp_path)
    found = [(c.turns[0].text, c.split) for c in bot.conversations]
    assert found == [("hi", ""), ("hey", "test"), ("bye", "")]
    assert left_out(bot) == {path.as_posix() for path in others}


def test_a_storys_intents_are_matched_with_those_that_have_examples(save):
    rule = "rules:\n- steps:\n  - intent: faq\n  - intent: Bye\n"
    bot = read(save("nlu.yml", nlu("faq/hours", "when?") + "- {intent: no, examples: }\n" + rule))
    assert [step.intents for step in bot.stories[0]] == [("faq/hours",), ("Bye",)]
    assert bot.left_out == {"intents without examples": {"no": None, "Bye": None}}


def test_an_unknown_section_of_training_data_is_named(save):
    path = save("nlu.yml", nlu("greet", "hi") + "storys: []\n")
    assert left_out(read(path)) == {f"storys in {path.as_posix()}"}


BOMB = "a: &a0 [x, x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("nlu:\n- intent: a\n\texamples: |\n", "line 3: the YAML is broken"),
        ("nlu: !!python/object/apply:os.getcwd []", "line 1: expected plain YAML"),
        ("nlu: []\nnlu: []", "line 2: found the key 'nlu' a second time"),
        ("nlu: " + "[" * 5000, "line 1: .*nesting"),
        (BOMB, "aliases"),
        ("nlu:\n- intent: a\n  examples: >\n    - one\n    - two\n", "line 3: `>` joins"),
        ("nlu:\n- intent: a\n  examples: |\n    - one\n    two\n", "line 5: .*Add the dash"),
        ("nlu:\n- intent: a\n  examples: |\n    - [x](day\n", "line 4: expected a marked entity"),
        ("nlu:\n- intent: a\n- examples: |\n    - x\n", "line 2: .*Add what is missing"),
        ("nlu:\n  intent: a\n", "line 2: expected a list"),
        (nlu("a", "x") + "  synonym: b\n", "line 5: found `synonym` within `intent`"),
    ],
    ids=range(11),
)
def test_bad_yaml_is_refused_with_its_line(save, text, words):
    with pytest.raises(ChatFormatError, match=words):
        read(save("nlu.yml", text))


@given(st.text("ab:-[]{}&*|>!\"' \n#?,", max_size=30))
def test_any_yaml_is_read_or_refused(text):
    try:
        assert all(document.line >= 1 for document in documents(text, "x.yml"))
    except ChatFormatError as error:
        assert str(error).startswith("x.yml, line ")


@given(st.lists(st.tuples(st.text("ab é😀", min_size=1), st.sampled_from([None, "day", "a-b"]))))
def test_markup_gives_back_the_parts_that_it_was_made_of(parts):
    marked = "".join(f"[{text}]({slot})" if slot else text for text, slot in parts)
    assert read_markup(marked, Bot(Reading())) == join_parts(parts)


@given(st.text("a😀é"), st.text("b🎂", min_size=1))
def test_utf16_offsets_become_characters(before, value):
    start, end = (len(text.encode("utf-16-le")) // 2 for text in (before, before + value))
    (span,) = from_utf16(before + value, [SlotSpan("x", start, end)])
    assert (span.start, span.end) == (len(before), len(before + value))


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, json.dumps(content, indent=1))
    return path


SAYS = [{"data": [{"text": "hi"}]}]


def test_splits_lie_at_any_depth_but_not_in_the_names_of_bots_and_intents(tmp_path):
    members = {f"all/data/{name}.json": {"text": name, "intent": "a"} for name in ("val", "test")}
    members["all/intents/test.drive.json"] = {"name": "test.drive"}
    members["all/intents/test.drive_usersays_en.json"] = SAYS
    lex = {"name": "Dev", "sampleUtterances": [{"utterance": "lex"}]}
    members["Test/BotLocales/en_US/Intents/Dev/Intent.json"] = lex
    bot = read(zipped(tmp_path / "all.zip", members))
    splits = {c.turns[0].text: c.split for c in bot.conversations}
    assert splits == {"val": "dev", "test": "test", "hi": "", "lex": ""}


def test_an_older_dialogflow_agent_with_prompts_and_a_composite(tmp_path):
    asks = {"parameters": [{"name": "day", "prompts": ["When?"]}]}
    said = [{"data": [{"text": "tea", "alias": " drink ", "meta": "@kind"}]}]
    members = {
        "intents/Order.json": {"name": " Order ", "responses": [asks], "userSays": said},
        "entities/kind.json": {"name": "kind"},
        "entities/kind_entries_en.json": [{"value": "two @size:size"}, {"value": " tea "}],
    }
    bot = read(zipped(tmp_path / "agent.zip", members))
    assert plainly(bot) == [("tea", "Order", {"drink": "tea"})]
    assert (bot.synonyms, left_out(bot)) == ({"drink": {"tea": "tea"}}, {"day", "kind"})


@pytest.mark.parametrize(
    ("intent", "words"),
    [
        (None, "B_usersays_en.json: expected the file of these phrases' intent"),
        ("", "B.json: expected a Dialogflow intent, found an empty file"),
        ('{"responses": []}', "B.json: .*`name`"),
        ('{"name": " "}', "B_usersays_en.json, line 1: expected an intent for 'hi'"),
        ('{"name": "B"}\n\n{"name": "C"}\n', "B.json, line 3: expected nothing after"),
    ],
)
def test_dialogflow_phrases_without_their_intent_are_refused(save, tmp_path, intent, words):
    for name, content in {"A": '{"name": "A"}', "B": intent}.items():
        save(f"intents/{name}_usersays_en.json", json.dumps(SAYS))
        if content is not None:
            save(f"intents/{name}.json", content)
    with pytest.raises(ChatFormatError, match=words):
        read(tmp_path)


def test_a_dialogflow_agent(tmp_path):
    asks = {"affectedContexts": [{"name": "Asked"}], "messages": [{"speech": ["Which?", "Or?"]}]}
    kind = {"text": "tea", "alias": "drink", "meta": "@kind"}
    members = {
        "agent.json": {},
        "intents/Order it.json": {"name": "Order it", "responses": [asks]},
        "intents/Order it_usersays_en.json": [
            {"data": [{"text": "a ", "meta": "@sys.ignore"}, {"text": "2", "meta": "@sys.number"}]}
        ],
        "intents/Which.json": {"name": "Which", "contexts": ["asked"], "responses": []},
        "intents/Which_usersays_en.json": [{"data": [kind, {"text": "!"}]}],
        "entities/kind.json": {"name": "kind"},
        "entities/kind_entries_en.json": [{"value": "tea", "synonyms": ["Chai"]}],
    }
    bot = read(zipped(tmp_path / "agent.zip", members))
    assert plainly(bot) == [
        ("a 2", "Order it", {"sys.number": "2"}),
        ("tea!", "Which", {"drink": "tea"}),
    ]
    assert bot.stories == [[(("Order it",), "", ""), (("Which",), "", "Which?")]]
    assert bot.synonyms["drink"]["chai"] == "tea" and "@sys.number" in left_out(bot)


@pytest.mark.parametrize(
    ("locale", "expected"),
    [
        ("en_GB", [("at 3pm in", "", {"When": "3pm"}), ("9 am", "Elicit", {"When": "9 am"})]),
        ("de_DE", [("at in", "", {})]),
    ],
)
def test_lex_built_in_types_get_values_in_english(tmp_path, locale, expected):
    samples = [{"utterance": "at {When} in {Nowhere}"}]
    members = {
        f"{locale}/Intents/Go/Intent.json": {"name": "Go", "sampleUtterances": samples},
        f"{locale}/Intents/Go/Slots/When/Slot.json": {
            "name": "When",
            "slotTypeName": "AMAZON.Time",
        },
    }
    bot = read(zipped(tmp_path / "bot.zip", members))
    found = [(t.text, t.act[:6], p[2]) for t, p in zip(turns(bot), plainly(bot), strict=True)]
    assert found[0] == expected[0] and expected[-1] in found
    assert "Nowhere" in left_out(bot) and not bot.lists


def test_a_lex_bot(tmp_path):
    asking = {"sampleUtterances": [{"utterance": "just {Drink}"}]}
    values = [{"sampleValue": {"value": "tea"}, "synonyms": [{"value": "chai"}]}]
    samples = [{"utterance": "{Drink} at {When} please"}, {"utterance": "{When}"}]
    members = {
        "en/Intents/Order/Intent.json": {"name": "Order", "sampleUtterances": samples},
        "en/Intents/Order/Slots/Drink/Slot.json": {
            "name": "Drink",
            "slotTypeName": "Kind",
            "valueElicitationSetting": asking,
        },
        "en/Intents/Order/Slots/When/Slot.json": {"name": "When", "slotTypeName": "AMAZON.Odd"},
        "en/SlotTypes/Kind/SlotType.json": {"name": "Kind", "slotTypeValues": values},
    }
    bot = read(zipped(tmp_path / "bot.zip", members))
    assert plainly(bot)[::2] == [
        (t, "Order", {"Drink": "tea"}) for t in ("tea at please", "just tea", "tea")
    ]
    assert turns(bot)[2].act == "ElicitSlot:Drink" and left_out(bot) == {"When"}


def test_an_empty_lex_intent_file_is_refused(save, tmp_path):
    save("Bot/BotLocales/en_US/Intents/Go/Intent.json", "")
    with pytest.raises(ChatFormatError, match="expected a Lex intent, found an empty file"):
        read(tmp_path)


def test_a_luis_app(save):
    inner = {"entity": "count", "startPos": 3, "endPos": 5, "role": "most"}
    marks = [{"entity": "order", "startPos": 3, "endPos": 10, "children": [inner]}]
    app = {
        "luis_schema_version": "7.0.0",
        "closedLists": [
            {"name": "drink", "subLists": [{"canonicalForm": "tea", "list": ["teas"]}]}
        ],
        "regex_entities": [{"name": "code"}],
        "intents": [{"name": "None"}, {"name": "Unused"}],
        "utterances": [{"text": "😀 two teas", "intent": "None", "entities": marks}],
    }
    bot = read(save("app.json", json.dumps(app, indent=1)))
    assert plainly(bot) == [("😀 two teas", "None", {"count": "two", "drink": "teas"})]
    assert left_out(bot) == {"order", "count/most", "code", "Unused"}


def test_a_clu_project_and_the_line_of_its_bad_span(save):
    mark = {"category": "drink", "offset": 3, "length": 3}
    said = {"text": "😀 tea", "intent": "order", "entities": [mark], "dataset": "Test"}
    project = {"metadata": {}, "assets": {"utterances": [said]}}
    bot = read(save("clu.json", json.dumps(project)))
    assert plainly(bot) == [("😀 tea", "order", {"drink": "tea"})] and of_split(bot, "test")
    mark["length"] = 4
    with pytest.raises(ChatFormatError, match=r"clu\.json, line 6: .*out of range"):
        read(save("clu.json", json.dumps(project, indent=1)))


def test_a_snips_data_set(save):
    data = [{"text": "to "}, {"text": "Oslo", "entity": "city", "slot_name": "goal"}]
    city = {"data": [{"value": "New York", "synonyms": ["NYC"]}]}
    dataset = {"intents": {"fly": {"utterances": [{"data": data}]}}, "entities": {"city": city}}
    bot = read(save("snips.json", json.dumps(dataset | {"language": "en"})))
    assert plainly(bot) == [("to Oslo", "fly", {"goal": "Oslo"})]
    assert bot.synonyms["goal"]["nyc"] == "New York"


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        (
            "a.json",
            '{"luis_schema_version": 1,\n "utterances": [}',
            "a.json, line 2: expected JSON",
        ),
        ("a.json", '{"luis_schema_version": 1, "utterances": 5}', "expected a LUIS app"),
        ("a.csv", "hello,greet\nbye,leave\n", "Add a header"),
        ("a.yml", "colour: red\n", "a.yml, line 1"),
        ("a.csv", "", "an empty file"),
        ("a.zip", "PK", "archive is damaged"),
        ("a.tar.gz", "PK", "archive is damaged"),
        pytest.param(
            "a.json", '{"a":\n["' + "x" * 2_000_000, "line 2: the JSON is cut off", id="long"
        ),
    ],
)
def test_what_is_no_bot_is_refused(save, name, content, words):
    with pytest.raises(ChatFormatError, match=words):
        read(save(name, content))


def test_a_yaml_anchor_may_be_used_again():
    assert documents("[&a x, *a, &a y, *a]", "a.yml") == [["x", "x", "y", "y"]]


def test_an_archive_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_SIZE", 5000)
    with pytest.raises(ChatFormatError, match="at most"):
        read(zipped(tmp_path / "bot.zip", {"a.json": "x" * 5000}))


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("atis", {"train": 4478, "dev": 500, "test": 893}),
        ("snips", {"train": 13084, "dev": 700, "test": 700}),
        ("multidogo/media", {"train": 11944 - 7, "dev": 1689, "test": 3400 - 1}),  # empty turns
        ("sgd", {"train": 5344, "test": 1908}),
        ("banking77", {"train": 10003, "test": 3080}),
        ("restaurants8k", {"train": 8198, "test": 3731}),
        ("clinc150", {"train": 15100, "dev": 3100, "test": 5500}),
        ("../bots/rasa-financial-demo", {"": 578, "test": 66}),
        ("../bots/dialogflow-bike-shop", {"": 13}),
        ("../bots/lex-reminder-bot", {"": 91}),
        ("../bots/luis-samples", {"": 572}),
        ("../bots/clu-samples", {"": 491}),
        ("../bots/snips-samples", {"": 29}),
    ],
)
def test_the_public_sets_read_as_they_lie(data, name, sizes):
    assert Counter(c.split for c in read(data / name).conversations for _ in c.turns) == sizes


@pytest.mark.parametrize(("format", "unresolved"), [("dstc2", 764), ("dstc2-context", 32)])
def test_dstc2_becomes_booking(data, format, unresolved):
    bot = read(data / "dstc2/dstc2_test.tar.gz", format=format)
    found = turns(bot)
    assert (len(found), sum(len(t.spans) for t in found)) == (9121, 3898)
    assert Counter(t.intent for t in found)["inform_this"] == unresolved
    acts = {"Confirm": 933, "ElicitSlot": 2004, "Inform": 4550, "ElicitIntent": 1634}
    assert Counter(t.act for t in found) == acts

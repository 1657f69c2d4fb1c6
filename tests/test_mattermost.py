import json

import pytest
from hypothesis import given, settings
from json_chats import TURNS

from towhom.core.errors import ChatFormatError
from towhom.readers import read
from towhom.readers.reading import Reading

START = 1715677200000


def line(kind, /, **item):
    return {"type": kind, kind: item}


def said(n, text, user="ana", **more):
    return {"user": user, "message": text, "create_at": START + n} | more


def post(n, text, user="ana", channel="kiln", **more):
    return line("post", team="t", channel=channel, **said(n, text, user, **more))


HOOK = {"from_webhook": "true", "override_username": "CI"}
HOOK["attachments"] = [{"title": "Build", "fields": [{"title": "State", "value": "red"}]}]
HEAD = [
    {"type": "version", "version": 1},
    line("channel", team="t", name="kiln", display_name="Kiln", type="O"),
    line("channel", team="t", name="pay", display_name="Pay", type="P"),
    line("user", username="ana", first_name="Ana", last_name="Li"),
    line("user", username="bo.x"),
    line("bot", username="helper"),
]
SAMPLE = [
    *HEAD,
    post(2, "", props=HOOK),
    post(1, "@bo.x. @nobody `@ana` @all", replies=[said(3, "ok", "helper")]),
    post(4, "ana joined", type="system_join_channel", reactions=[{"emoji_name": "+1"}] * 2),
    post(5, "secret", channel="pay"),
    line("direct_post", channel_members=["bo.x", "ana"], **said(6, "secret")),
]


def test_threads_mentions_bots_and_events(save):
    found = list(read(save("export.txt", SAMPLE), reading := Reading(private=False)))
    assert [(m.speaker, m.bot, m.kind, m.thread_root) for m in found] == [
        ("ana", False, "message", str(START + 1)),
        ("CI", True, "message", None),
        ("helper", True, "message", str(START + 1)),
        ("ana", False, "event", None),
    ]
    assert (found[0].mentions, found[1].text) == (("bo.x", "here"), "Build\nState: red")
    assert found[3].extra == {"reactions": {"👍": 2}} and not found[2].reply_to
    assert reading.provenance.private_channels == {"Pay", "ana, bo.x"}
    assert "Ana Li" in reading.provenance.people["ana"]


def test_exports_overlap_and_attachments_are_passed_over(save, tmp_path):
    save("1/import.jsonl", [*HEAD, post(1, "a"), post(1, "b")])
    save("1/data/20240514/log.jsonl", [{"speaker": "Sent", "text": "file"}])
    save("2/import.jsonl", [*HEAD, post(1, "a"), post(1, "b"), post(2, "c")])
    assert [m.text for m in read(tmp_path)] == ["a", "b", "c"]


@pytest.mark.parametrize("odd", [7, {"type": "other"}, line("post"), post(9, "a", replies=[{}])])
def test_a_bad_line_is_refused_or_counted(save, odd):
    with pytest.raises(ChatFormatError, match="line 12: expected"):
        list(read(path := save("a.jsonl", [*SAMPLE, odd])))
    assert list(read(path, reading := Reading(skip_bad=True))) and reading.skipped == 1


@settings(max_examples=25)
@given(TURNS)
def test_random_chats(tmp_path_factory, turns):
    posts = [
        post(n // 2, text, f"u{user}", replies=[said(99, "reply")] * has_reply)
        for n, (user, text, has_reply) in enumerate(turns)
    ]
    path = tmp_path_factory.getbasetemp() / "mattermost.jsonl"
    path.write_text("\n".join(map(json.dumps, HEAD + posts)))
    found = [m for m in read(path) if m.text != "reply"]
    assert [(int(m.speaker[-1]), m.text, bool(m.thread_root)) for m in found] == turns

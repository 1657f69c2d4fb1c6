import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from towhom.core.errors import ChatFormatError
from towhom.readers import read
from towhom.readers.reading import Reading

USERS = [
    {"id": "U1", "name": "ana", "profile": {"display_name": "Ана", "real_name": "Ana Reis"}},
    {"id": "U2", "name": "bo", "profile": {"display_name": "", "real_name": "Bo Lund"}},
]
DAY = "general/2024-03-14.json"


def ts(n):
    return f"{1710435900 + n}.000100"


def said(n, text="hi", user="U1", **more):
    return {
        "type": "message",
        "ts": ts(n),
        "text": text,
        **({"user": user} if user else {}),
        **more,
    }


SAMPLE = [
    said(0, "<@U1> has joined the channel", subtype="channel_join"),
    said(1, "<!here> 昼ご飯 &amp;lt; <#C1> <https://a.example|menu>", thread_ts=ts(1)),
    said(2, "<@U1> <@U9> yes", "U2", thread_ts=ts(1), subtype="thread_broadcast", root=said(1)),
    said(3, "me too", "U9", user_profile={"display_name": "", "real_name": "Guest"}),
    said(4, "", None, bot_id="B1", bot_profile={"name": "CI"}, attachments=[{"text": "red"}]),
    said(5, "", files=[{"name": "a.png"}]),
    said(6, "This message was deleted.", "USLACKBOT", subtype="tombstone"),
]


@pytest.fixture
def export(save, tmp_path):
    def export(files):
        base = {
            "users.json": USERS,
            "channels.json": [{"id": "C1", "name": "general", "members": []}],
        }
        for name, content in (base | files).items():
            save(f"export/{name}", json.dumps(content))
        return tmp_path / "export"

    return export


def test_an_export_is_read_from_any_level(export, tmp_path, caplog):
    folder = export({DAY: SAMPLE, "canvases.json": []})
    packed = shutil.make_archive(tmp_path / "packed", "zip", folder)
    for path in (folder, packed, folder / "general", folder / DAY):
        found = list(read(path))
        assert [(m.speaker, m.text) for m in found if m.kind == "message"] == [
            ("Ана", "@here 昼ご飯 &lt; #general menu"),
            ("Bo Lund", "@Ана @Guest yes"),
            ("Guest", "me too"),
            ("CI", "red"),
            ("Ана", "[file]"),
        ]
        assert [m.mentions for m in found[:3]] == [(), ("here",), ("U1", "U9")]
        assert [m.bot for m in found[3:5]] == [False, True]
        assert {m.channel for m in found} == {"general"}
    assert not caplog.records


def test_a_thread_spans_days_and_is_no_native_reply(export):
    reply = said(90000, thread_ts=ts(1), subtype="thread_broadcast")
    files = {DAY: [said(1, thread_ts=ts(1))], "general/2024-03-15.json": [reply, reply | {"x": 1}]}
    assert [(m.thread_root, m.reply_to) for m in read(export(files))] == [(ts(1), None)] * 2


def test_direct_messages_private_channels_and_a_grid(export):
    files = {
        "dms.json": [{"id": "D1", "members": ["U1", "U2"]}],
        "groups.json": [{"id": "G1", "name": "secret", "members": []}],
        "org_users.json": [{"id": "W1", "real_name": "Wen"}],
        "D1/2024-03-14.json": [said(1)],
        "secret/2024-03-14.json": [said(1)],
    }
    for team in "AB":
        files[f"teams/{team}/channels.json"] = [{"id": f"C{team}", "name": "ops", "members": []}]
        files[f"teams/{team}/ops/2024-03-14.json"] = [said(1, user="W1")]
    found = {m.channel: m.speaker for m in read(export(files))}
    assert found == {"DM: Ана, Bo Lund": "Ана", "secret": "Ана", "ops": "Wen", "ops (CB)": "Wen"}


def test_speakers_without_a_user(export):
    blocks = [{"type": "section", "text": {"type": "mrkdwn", "text": "ask <@U2>"}}]
    day = [
        said(1, "", None, subtype="bot_message", bot_id="B1", username="kim", blocks=blocks),
        said(2, "x", None, subtype="bot_message", bot_id="B1", username="lee"),
        said(3, "x", None, subtype="bot_message", bot_id="B2"),
        said(4, "x", None, subtype="file_comment", comment={"user": "U2", "comment": "nice"}),
    ]
    assert [(m.speaker, m.speaker_id, m.text) for m in read(export({DAY: day}))] == [
        ("kim", "B1", "ask @Bo Lund"),
        ("lee", "B1/lee", "x"),
        ("B2", "B2", "x"),
        ("Bo Lund", "U2", "nice"),
    ]


def test_pages_of_the_api_are_put_in_order(save):
    pages = [{"ok": True, "messages": [said(n + 1), said(n)]} for n in (2, 0)]
    for text in (json.dumps(pages), "\n".join(map(json.dumps, pages))):
        assert [m.id for m in read(save("dump.json", text))] == [ts(n) for n in range(4)]


def test_the_list_of_users_says_what_to_name(export):
    with pytest.raises(ChatFormatError, match="whole export"):
        list(read(export({}) / "users.json"))


@pytest.mark.parametrize("bad", [7, {"ts": "nan"}, said(2, text=[1]), said(2, root={"ts": [1]})])
def test_bad_entries_are_refused_or_skipped(export, bad):
    folder = export({DAY: [said(1), bad]})
    with pytest.raises(ChatFormatError, match="expected"):
        list(read(folder))
    assert len(list(read(folder, Reading(skip_bad=True)))) == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_saved_again(export, save, encoding):
    before = [(m.speaker, m.text, m.time) for m in read(export({DAY: SAMPLE}) / DAY)]
    text = json.dumps(SAMPLE, indent=1, ensure_ascii=False, sort_keys=True).replace("\n", "\r\n")
    path = save("export/general/copy.txt", text.encode(encoding))
    assert [(m.speaker, m.text, m.time) for m in read(path)] == before


@settings(max_examples=30)
@given(st.lists(st.text("ab <>&;@|#lt\n語").filter(str.strip), min_size=1, max_size=8))
def test_random_chats_come_back(tmp_path_factory, texts):
    escaped = [t.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;") for t in texts]
    path = tmp_path_factory.mktemp("slack") / "2024-03-14.json"
    path.write_text(json.dumps([said(n, text) for n, text in enumerate(escaped)][::-1]))
    assert [m.text for m in read(path)] == texts

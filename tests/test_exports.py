"""What all exports share: archives, order, choosing, and hiding replies."""

import io
import json
import os
import tarfile
import zipfile
from datetime import date

import pytest
import test_matrix
import test_teams
import test_zulip
from hypothesis import given, settings
from hypothesis import strategies as st

from towhom import ChatFormatError, analyze
from towhom.evaluation import evaluate
from towhom.readers import read
from towhom.readers.files import source
from towhom.readers.files.paths import Input
from towhom.readers.reading import Reading


def post(id, day, text="hello", who="Ana", **more):
    sent = {"date": f"2024-03-{day:02}T23:30:00", "from": who, "from_id": f"user{who}"}
    return {"id": id, "type": "message", **sent, "text": text, **more}


def telegram(*messages, name="Club", id=1):
    return json.dumps({"name": name, "type": "private_group", "id": id, "messages": messages})


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, content in files.items():
            info, data = tarfile.TarInfo(name), content.encode()
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return packed.getvalue()


PARTS = {
    "a/result.json": telegram(post(3, 16), post(2, 15)),
    "b/result.json": telegram(post(1, 14), post(2, 15)),
    "c/result.json": telegram(post(1, 14, who="Bo"), id=2),
    "a/files/sent.csv": "speaker,text\nCy,an attachment\n",
    "a/photos/1.jpg": "",
}


@pytest.mark.parametrize("pack", [zipped, tarred, None])
def test_an_exports_parts_are_merged_sorted_and_read_in_place(save, tmp_path, pack):
    for name, content in ({"renamed.bin": pack(PARTS)} if pack else PARTS).items():
        save(name, content)
    before, reading = sorted(tmp_path.rglob("*")), Reading()
    found = [
        (m.channel, m.id) for m in read(tmp_path / "renamed.bin" if pack else tmp_path, reading)
    ]
    assert found[:3] == [("Club", "1"), ("Club", "2"), ("Club", "3")] and len(found) == 4
    assert found[3][0].startswith("Club (")
    assert (reading.tally.repeats, reading.tally.other_files) == (1, 2)
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (zipped(PARTS)[:-30], "archive is damaged or cut off"),
        (tarred({"a.json": telegram(post(1, 1, os.urandom(9000).hex()))})[:-2000], "cut off"),
        (zipped({"inner.zip": zipped(PARTS)}), "inside another is not opened"),
        (zipped({"[Content_Types].xml": ""}), "as CSV"),
        (zipped({"messages.html": '<!DOCTYPE html><div class="page_wrap">'}), "Telegram's HTML"),
        ("<!doctype html><html>", "HTML page.*choose the format JSON"),
        (telegram(post(1, 14))[:-25], "cut off"),
        ("Dear diary,\nnothing happened.\n", "expected an app's export.*--format"),
    ],
    ids=range(8),
)
def test_what_cannot_be_read_gets_its_cause_and_a_way_out(save, content, words):
    with pytest.raises(ChatFormatError, match=words):
        list(read(save("export", content)))


def essence(path):
    return [(m.speaker, m.text, m.time, m.channel, m.reply_to, m.mentions) for m in read(path)]


@pytest.mark.parametrize("tests", [test_matrix, test_teams, test_zulip], ids=lambda t: t.__name__)
def test_json_is_read_however_it_is_saved_but_not_cut_off_or_quoted(save, tests):
    text = json.dumps(tests.SAMPLE)
    expected = essence(save("chat.json", text))
    for style in ({"indent": 1, "sort_keys": True}, {"separators": (",", ":")}):
        again = json.dumps(tests.SAMPLE, ensure_ascii=False, **style).replace("\n", "\r\n")
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            assert essence(save("копия.txt", again.encode(encoding))) == expected
    with pytest.raises(ChatFormatError, match="cut off"):
        essence(save("cut.json", text[:-40]))
    quoting = json.dumps([{"Speaker": "Ana", "text": text}])
    assert [message.speaker for message in read(save("plain.json", quoting))] == ["Ana"]


def test_line_ends_inside_a_discord_cell_and_slacks_ids_in_the_view(save, towhom_command):
    table = 'AuthorID,Author,Date,Content,Attachments,Reactions\r\n1,ana,2024-03-14,"a\r\nb",,\r\n'
    assert essence(save("chat.csv", table))[0][1] == "a\nb"
    day = [{"type": "message", "user": "U1", "text": "hi", "ts": "1712588400.000100"}]
    assert (
        "588400 "
        in towhom_command("analyze", save("day.json", json.dumps(day)), "--to", "txt").stdout
    )


def test_an_archive_that_grows_too_much_is_refused_unread(save, monkeypatch):
    monkeypatch.setattr("towhom.readers.files.archives.ALWAYS_ALLOWED", 1000)
    with pytest.raises(ChatFormatError, match="unpacks to at most"):
        list(read(save("a.zip", zipped({"a.json": " " * 5_000_000}))))


def test_channels_and_dates_can_be_chosen_and_a_zone_given(save):
    chats = [
        save("a.json", telegram(post(1, 14), post(2, 15), post(3, 16))),
        save("b.json", telegram(post(1, 15), name="Other", id=2)),
    ]

    def chosen(**options):
        return [(row.channel, row.id, row.time.isoformat()) for row in analyze(chats, **options)]

    one_day = {"channels": "#club", "since": "2024-03-15", "until": date(2024, 3, 15)}
    assert chosen(**one_day) == [("Club", "2", "2024-03-15T23:30:00")]
    in_new_york = chosen(**one_day, timezone="America/New_York")
    assert in_new_york == [("Club", "2", "2024-03-16T03:30:00+00:00")]
    assert chosen(until="2024-03-14T23:30", timezone="+05:30")[0][2] == "2024-03-14T18:00:00+00:00"
    assert chosen(timezone="+1")[0][2] == "2024-03-14T22:30:00+00:00"
    for options, words in (
        ({"channels": ["Club", "Clob"]}, r"'clob', found \['Other'\]"),
        ({"since": "2025-01-01"}, "all 4 outside"),
        ({"since": "14/03/2024"}, "Write it like"),
        ({"since": "2024-03-15", "until": "2024-03-14"}, "Swap"),
        ({"timezone": "+1:5"}, "Unknown time zone"),
        ({"timezone": "../Mars"}, "Unknown time zone"),
    ):
        with pytest.raises(ChatFormatError, match=words):
            chosen(**options)


WHATSAPP = "14/03/2024, 17:05 - Bo 6'2\": sent.csv (file attached)\n"
MEETING = "WEBVTT\n\n00:01.000 --> 00:02.000\n<v Zed>hello\n"


@pytest.mark.parametrize("format", [None, "whatsapp"])
def test_chats_beside_an_export_are_read_and_its_attachments_are_not(save, format):
    files = {
        "wa.txt": WHATSAPP,
        "sent.csv": "name,message\nCy,an attachment\n",
        "files/film.vtt": MEETING,
        "logs/own.jsonl": '{"speaker": "Di", "text": "mine"}',
        "m_2024-03-14.vtt": MEETING,
        "m_2024-03-15.vtt": MEETING,
    }
    found = list(read(save("a.zip", zipped(files)), Reading(format)))
    expected = ["Bo 6'2\""] if format else ["Di", "Zed", "Zed", "Bo 6'2\""]
    assert sorted(m.speaker for m in found) == sorted(expected)
    assert len({message.channel for message in found}) == len(expected)


def test_a_forums_parts_share_its_topics_and_its_first_name(save):
    topic = post(1, 14) | {"type": "service", "action": "topic_created"}
    parts = [telegram(topic), telegram(post(2, 15, reply_to_message_id=1), name="Renamed")]
    last = list(read([save(f"{n}.json", part) for n, part in enumerate(parts)]))[-1]
    assert (last.channel, last.reply_to, last.thread_root) == ("Club", None, "1")


def test_a_slack_day_is_known_by_its_place_and_a_plain_chat_by_its_links(save):
    line = {"type": "message", "user": "U1", "text": "hi", "ts": "1712588400.000100"}
    save("slack/channels.json", '[{"id": "C1", "name": "general", "members": []}]')
    day = save("slack/general/2024-04-08.json", json.dumps([line | {"metadata": {"speaker": 1}}]))
    assert [message.channel for message in read(day)] == ["general"]
    with pytest.raises(ChatFormatError, match="cut off"):
        list(read(save("slack/general/2024-04-09.json", '[{"type": "mes').parents[1]))
    plain = save("plain.jsonl", [line | {"reply_to": "m1"}])
    assert next(read(plain, Reading(columns={"speaker": "user"}))).reply_to == "m1"


def test_only_a_bare_header_makes_a_zulip_quotation_a_reply_also_in_a_tar(save):
    texts = [
        "the build fails",
        "@**Ana** the log from [here](https://z.example/#narrow/near/1) is:\n```quote\nx\n```",
        "@_**Ana|1** [said](https://z.example/#narrow/near/1):\n```quote\nx\n````\nsince when?",
    ]
    posts = [
        {"id": n, "sender_full_name": f"P{n}", "content": text, "timestamp": 1711026000 + n}
        | {"content_type": "text/x-markdown"}
        for n, text in enumerate(texts, 1)
    ]
    export = save("zulip.tar.gz", tarred({"page.json": json.dumps({"messages": posts})}))
    _, cited, reply = read(export)
    assert (cited.reply_to, reply.reply_to, reply.text) == (None, "1", "since when?")
    assert evaluate("replies", export)["native_parent"].messages == 1


def test_choosing_moves_no_id():
    chat = [{"speaker": "Ana", "text": "hi", "time": f"2024-03-1{n}"} for n in range(3)]
    assert [row.id for row in analyze(chat, since="2024-03-11")] == ["1", "2"]


def test_the_command_says_what_it_read(save, towhom_command):
    result = towhom_command("analyze", save("a.zip", zipped(PARTS)), "--since", "2024-03-15")
    assert (
        "Read a Telegram export: 2 messages by 1 speaker in 1 channel. Skipped 2 outside the "
        "chosen channels and dates, 1 duplicate, 2 other files.\n"
    ) in result.stderr


def test_an_exports_replies_are_hidden_and_scored(save):
    chat = telegram(
        post(1, 14, "how do I reset the router?"),
        post(2, 14, "hold the router's button", "Bo", reply_to_message_id=1),
        post(3, 14, "Bo: which button on the router?", "Cy", reply_to_message_id=1),
    )
    score = evaluate("replies", save("result.json", chat))["native_parent"]
    assert (score.model, score.messages, score.rules["previous message"]) == (50, 2, 50)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | st.text(max_size=9),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=8,
)


@settings(max_examples=60)
@given(VALUES, st.lists(VALUES, max_size=3), st.permutations(["other", "name", "list"]), st.data())
def test_json_is_walked_in_any_order_and_pieces_and_no_cut_goes_unnoticed(
    other, items, order, data
):
    whole = {"other": other, "name": other, "list": items}
    text = json.dumps(
        {key: whole[key] for key in order}, indent=data.draw(st.sampled_from([None, 1]))
    )

    def walked(text):
        found, about = source.Source(Input(None), io.BytesIO(b"{}"), Reading()), {}
        found.chunks = lambda: (text[at : at + 3] for at in range(0, len(text), 3))
        return [(item, about["name"]) for _, item in found.json().listed("list", about, ["name"])]

    assert walked(text) == [(item, other) for item in items]
    with pytest.raises(ChatFormatError):
        walked(text[: data.draw(st.integers(0, len(text) - 1))])

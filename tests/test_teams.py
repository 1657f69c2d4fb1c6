import html
import json

import pytest
from hypothesis import given, settings
from json_chats import TURNS, save

from towhom.core.errors import ChatFormatError
from towhom.readers import read
from towhom.readers.reading import Reading


@pytest.fixture
def chat(tmp_path):
    return lambda data: list(read(save(tmp_path / "chat.json", data)))


def post(n, content, user=1, **more):
    return {
        "id": str(n),
        "messageType": "message",
        "createdDateTime": f"2024-05-01T09:{n:02}:00.1234567Z",
        "chatId": "19:chat",
        "from": {"user": {"id": f"u{user}", "displayName": f"Имя {user}"}},
        "body": {"contentType": "html", "content": content},
    } | more


def attached(kind, **content):
    return [{"contentType": kind, "content": json.dumps(content)}]


TAG = '<attachment id="1"></attachment>'
CARD = attached("application/vnd.microsoft.card.adaptive", body=[{"text": "Build passed"}])
BOT = {"from": {"user": None, "application": {"id": "b", "displayName": "CI"}}}
JOINED = {"from": None, "messageType": "unknownFutureValue", "eventDetail": {"@odata.type": "a.b"}}
MENTIONS = [{"id": n, "mentioned": {"user": {"id": user}}} for n, user in enumerate("aab")]
SAMPLE = {
    "value": [
        post(6, "", deletedDateTime="2024-05-02T00:00:00Z"),
        post(5, "<systemEventMessage/>", **JOINED),
        post(4, TAG, attachments=CARD, **BOT),
        post(3, TAG, attachments=attached("forwardedMessageReference", messageId="1")),
        post(2, f"{TAG}<p>a &amp; b</p>", 2, attachments=attached("messageReference", messageId=1)),
        post(
            1,
            '<at id="0">Bo</at>&nbsp;<at id="1">Li</at> <at id="2">Cy</at> <emoji alt="🙂"/>',
            mentions=MENTIONS,
        ),
    ]
}


def test_order_events_and_deletions(chat):
    found = chat(SAMPLE)
    assert [m.id for m in found] == list("12345")
    assert [m.kind for m in found] == ["message"] * 4 + ["event"]


def test_a_name_split_over_tags_is_one_mention(chat):
    first = chat(SAMPLE)[0]
    assert (first.text, first.mentions) == ("@Bo Li @Cy 🙂", ("a", "b"))


def test_a_quote_is_a_reply_and_a_forward_is_not(chat):
    found = [(m.text, m.reply_to) for m in chat(SAMPLE)[1:3]]
    assert found == [("a & b", "1"), ("[forwarded message]", None)]


def test_an_older_quote(chat):
    quote = '<blockquote itemtype="http://schema.skype.com/Reply" itemid="1">old</blockquote>'
    assert [(m.text, m.reply_to) for m in chat([post(2, f"{quote}new")])] == [("new", "1")]


def test_a_bots_card(chat):
    bot = chat(SAMPLE)[3]
    assert (bot.speaker, bot.bot, bot.text) == ("CI", True, "Build passed")


def test_nested_replies_are_a_thread(chat):
    replies = {"replies": [post(3, "c"), post(2, "b", replyToId="1")]}
    root = replies | post(1, "a", subject="Plan", channelIdentity={"channelId": "19:team"})
    found = chat({"value": [root]})
    assert [m.text for m in found] == ["Plan\na", "b", "c"]
    assert {(m.channel, m.thread_root, m.reply_to) for m in found} == {("19:team", "1", None)}


def test_pages_in_a_folder_a_list_or_one_file(tmp_path, chat, caplog):
    pages = [
        {"@odata.nextLink": "next", "value": [post(3, "c"), post(2, "b")]},
        {"value": [post(2, "b"), post(1, "a")]},
        {"@odata.context": "$metadata#chats('19')/messages", "value": []},
    ]
    paths = [save(tmp_path / "pages" / f"{n}.json", page) for n, page in enumerate(pages)]
    (joined := tmp_path / "joined.json").write_text("\n".join(map(json.dumps, pages)))
    for found in (read(tmp_path / "pages"), read(joined), chat(pages)):
        assert [m.text for m in found] == ["a", "b", "c"]
    assert not caplog.text
    list(read(paths[0]))
    assert "further page" in caplog.text


@settings(max_examples=25)
@given(TURNS)
def test_random_chats(tmp_path_factory, turns):
    quote = attached("messageReference", messageId="0")
    posts = [
        post(n, f"<p>{html.escape(text)}</p>", user, attachments=quote * is_reply)
        for n, (user, text, is_reply) in enumerate(turns)
    ]
    found = read(save(tmp_path_factory.getbasetemp() / "teams.json", posts[::-1]))
    assert [(int(m.speaker[-1]), m.text, bool(m.reply_to)) for m in found] == turns


@pytest.mark.parametrize("odd", [7, None, {"id": []}])
def test_an_entry_of_another_shape(tmp_path, chat, odd):
    data = SAMPLE | {"value": [*SAMPLE["value"], odd]}
    with pytest.raises(ChatFormatError, match="another shape"):
        chat(data)
    reading = Reading(skip_bad=True)
    assert len(list(read(save(tmp_path / "odd.json", data), reading))) == len(chat(SAMPLE))
    assert reading.skipped == 1


def test_a_later_page_deletes_from_an_earlier_one(tmp_path):
    save(tmp_path / "1.json", [post(1, "my password"), post(2, "oops")])
    save(tmp_path / "2.json", [post(1, "", deletedDateTime="2024-05-01T10:00:00Z")])
    assert [message.text for message in read(tmp_path)] == ["oops"]

import pytest
from chats import busy_chat, said

import towhom
from towhom.pipeline import stream


def analyze(chat):
    return towhom.analyze(chat, model="w2w")


def unnamed(count, seed=0):
    return [
        {"id": m["id"], "speaker": m["speaker"], "text": m["text"].split(": ")[-1]}
        for m in busy_chat(count, seed)
    ]


@pytest.mark.parametrize("count", [1, 2, 30])
def test_a_chat_of_one_speaker_has_no_addressees(count):
    assert [row.addressees for row in analyze(said(*[("Ana", "hello?")] * count))] == [[]] * count


def test_the_addressee_may_speak_later():
    rows = analyze([{"speaker": "Ana", "text": "is it up?"}, {"speaker": "Bo", "text": "yes"}])
    assert [(r.addressees, r.addressee_probability) for r in rows] == [(["Bo"], 1), (["Ana"], 1)]


@pytest.mark.parametrize("count", [3, 9, 10, 11, 700])
def test_every_line_gets_another_speaker_while_replies_and_threads_stay(count):
    chat = [*unnamed(count - 1), {"speaker": "last", "text": "bye"}]
    for row, plain in zip(analyze(chat), towhom.analyze(chat), strict=True):
        assert len(row.addressees) == 1 and row.addressees != [row.speaker]
        assert 0 < row.addressee_probability <= 1
        assert (row.reply_to, row.thread) == (plain.reply_to, plain.thread)


def test_any_number_of_speakers():
    rows = analyze([{"speaker": f"p{n}", "text": "hi"} for n in range(300)])
    assert all(0 < abs(int(row.addressees[0][1:]) - n) < 10 for n, row in enumerate(rows))


def test_a_monologue_stays_with_the_last_other_speaker():
    assert analyze(said(("Bo", "why?"), *[("Ana", "and then")] * 40))[-1].addressees == ["Bo"]


def test_native_links_and_names_still_win():
    rows = analyze(
        said(
            ("Ana", "hi"),
            ("Bo", "ho"),
            ("Cy", "ana: yes"),
            ("Di", "no", {"reply_to": "0"}),
            ("Bo", "@here"),
        )
    )
    found = [(row.addressees, row.addressee_source) for row in rows[2:]]
    assert found == [(["Ana"], "mention"), (["Ana"], "native"), ([], "mention")]


def test_windows_never_cross_channels():
    chat = [{"speaker": s, "text": "hi", "channel": c} for s, c in zip("abcd", "xyxy", strict=True)]
    assert [row.addressees for row in analyze(chat)] == [["c"], ["d"], ["a"], ["b"]]


def test_answers_depend_on_neither_batches_nor_where_the_chat_is_cut(monkeypatch):
    chat = unnamed(150)
    whole = analyze(chat)
    monkeypatch.setattr(stream, "BATCH", 7)
    for part, expected in ((analyze(chat), whole), (analyze(chat[33:120])[9:-9], whole[42:111])):
        assert [row.addressees for row in part] == [row.addressees for row in expected]
        chances = [row.addressee_probability for row in expected]
        assert [row.addressee_probability for row in part] == pytest.approx(chances, abs=1e-3)


def test_attention_has_a_weight_for_each_listener_in_each_direction():
    rows = towhom.person_attention(said(("Ana", "is it up?"), ("Bo", "yes"), ("Cy", "no")))
    assert [sorted(row.forward) for row in rows] == [["bo", "cy"], ["ana", "cy"], ["ana", "bo"]]
    assert all(0 <= weight <= 1 for row in rows for weight in row.backward.values())
    assert rows[0].forward != rows[0].backward
    assert towhom.person_attention(said(("Ana", "alone")))[0].forward == {}
    with pytest.raises(towhom.ModelError, match="W2W"):
        towhom.person_attention([], model="default")


def test_the_summary_suggests_w2w_for_a_chat_without_times(towhom_command, save):
    path = save("chat.jsonl", unnamed(5))
    assert "--model w2w" in towhom_command("analyze", path).stderr
    assert "--model w2w" not in towhom_command("analyze", path, "--model", "w2w").stderr

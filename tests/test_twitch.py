import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from towhom.core.errors import ChatFormatError
from towhom.readers import read
from towhom.readers.reading import Reading


def comment(n, name, body, login=None):
    return {
        "_id": f"c{n}",
        "created_at": f"2024-03-14T17:05:{n:02}.1234567Z",
        "content_id": "9",
        "content_offset_seconds": n,
        "commenter": {"display_name": name, "_id": f"u-{name}", "name": login or name.lower()},
        "message": {"body": body},
    }


def saved(*comments, **more):
    return json.dumps({"streamer": {"name": "Wheel"}, "comments": comments, **more})


def test_notices_mentions_and_bots(save):
    sub = "Bo subscribed at Tier 1. They've subscribed for 3 months!"
    chat = saved(
        comment(0, "李", "which clay?", "li_88"),
        comment(1, "Bo", sub),
        comment(2, "Bo", f"{sub} @Li_88 stoneware"),
        comment(3, "Cy", sub),
        comment(4, "Cy", "12 raiders from Cy have joined!"),
        comment(5, "Nightbot", "be kind"),
        comment(6, "Gone", "hi") | {"commenter": None},
        embeddedData={"thirdParty": [{"data": "A" * 2_000_000}]},
    )
    found = list(read([save("a.json", chat), save("b.json", chat)], reading := Reading()))
    assert [m.id for m in found if m.kind == "message"] == ["c0", "c2", "c3", "c5"]
    assert (found[2].text, found[2].mentions) == ("@Li_88 stoneware", ("u-李",))
    assert [m.speaker for m in found if m.bot] == ["Nightbot"]
    assert {m.channel for m in found} == {"Wheel"}
    assert reading.provenance.people["u-李"] == {"李", "li_88"}


def test_a_comment_with_no_body_is_refused(save):
    with pytest.raises(ChatFormatError, match="another shape"):
        list(read(save("a.json", saved(comment(0, "Bo", None)))))


@pytest.mark.parametrize(
    ("stamp", "time"),
    [
        ("2024-03-14 17:05:09 UTC", datetime(2024, 3, 14, 17, 5, 9, tzinfo=UTC)),
        ("26:05:09", datetime(1970, 1, 2, 2, 5, 9)),
    ],
)
def test_text(save, stamp, time):
    (found,) = read(save("a.txt", f"[{stamp}] ana_1: so: hi\r\n"))
    assert (found.speaker, found.text, found.time) == ("ana_1", "so: hi", time)


@given(st.lists(st.text(min_size=1).map(str.strip).filter(bool), min_size=1, max_size=5))
def test_what_is_written_is_read(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "twitch.json"
    path.write_text(saved(*(comment(n, "Ana", text) for n, text in enumerate(texts))))
    assert [m.text for m in read(path)] == texts

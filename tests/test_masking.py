import pytest
from hypothesis import given
from hypothesis import strategies as st

from towhom.core.masking import blanked, shapes_only


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("my pin is 4821.", "my pin is 0000."),
        ("it is 4 8 2 1", "it is 0 0 0 0"),
        ("call +34 (612) 34-56-78", "call +00 (000) 00-00-00"),
        ("GB29NWBK60161331926819 or X7K9P2Q1", "XX00XXXX00000000000000 or X0X0X0X0"),
        ("at 1030am", "at 0000am"),
        ("Jo.o'neil+x@mail.co.uk, thanks", "Xx.x'xxxx+x@xxxx.xx.xx, thanks"),
        ("root@localhost", "xxxx@xxxxxxxxx"),
        ("mv84%40example.com", "xx00%00xxxxxxx.xxx"),
        ("see https://wiki/a?b=1 now", "see https://xxxx/x?x=0 now"),
        ("www.shop.berlin/jo or 10.0.0.7", "xxx.xxxx.xxxxxx/xx or 00.0.0.0"),
        ("番号は４８２１です。jo＠ex.jpへ", "番号は0000です。xx＠xx.xxへ"),
    ],
)
def test_long_numbers_and_addresses_become_their_shapes(text, shape):
    assert shapes_only(text) == shape


@pytest.mark.parametrize(
    "text",
    ["12 rolls at 10:30 p.m.", "10.30 for 120", "@jo: Node.js in St.Louis, e.g. mp3", "ok... so"],
)
def test_other_words_stay(text):
    assert shapes_only(text) == blanked(text) == text


@given(st.text("ab1 .@:/-猫"), st.from_regex(r"[1-9]{4,12}", fullmatch=True), st.text("ab1 .@-"))
def test_a_long_number_is_hidden_wherever_it_stands_and_no_word_moves(before, number, after):
    text = before + number + after
    assert shapes_only(text)[len(before) :].startswith("0" * len(number))
    assert number not in blanked(text)
    assert len(shapes_only(text)) == len(blanked(text)) == len(text)

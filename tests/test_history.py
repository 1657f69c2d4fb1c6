from hypothesis import given
from hypothesis import strategies as st

from towhom.pipeline.history import KeyIndex


@given(st.lists(st.text(max_size=2) | st.integers(0, 60).map(str), max_size=200))
def test_the_index_agrees_with_a_dict(keys):
    index, expected = KeyIndex(), {}
    for key in keys:
        assert index.find(key) == expected.get(key)
        assert index.add(key) == (None if key in expected else len(expected))
        expected.setdefault(key, len(expected))
    assert [index[n] for n in range(len(index))] == list(expected)

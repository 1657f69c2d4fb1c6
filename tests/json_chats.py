"""What the tests of the JSON exports share."""

import json

from hypothesis import strategies as st

WORDS = st.lists(st.text("abé字ж<>&'", min_size=1), min_size=1, max_size=4).map(" ".join)
TURNS = st.lists(st.tuples(st.integers(0, 2), WORDS, st.booleans()), min_size=1, max_size=8)


def save(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(data, ensure_ascii=False), encoding="utf-8")
    return path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from towhom.pipeline.models import load_models
from towhom.replies.lines import LINE

WORDS = st.sampled_from(["the", "install", "installed", "?", "你", "好", "kernel"]) | st.text(
    "abcdé", min_size=1, max_size=8
)
MESSAGES = st.lists(WORDS, max_size=6) | st.lists(WORDS, min_size=20, max_size=90)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(MESSAGES, min_size=1, max_size=4))
def test_a_batch_is_encoded_as_its_messages_are_one_by_one(messages):
    vocabulary, messages = load_models("default").replies.vocabulary, messages * 30
    together, alone = np.zeros((2, len(messages)), LINE)
    vocabulary.encode_into(together, messages)
    for line, words in enumerate(messages):
        vocabulary.encode_into(alone[line : line + 1], [words])
    assert together.tobytes() == alone.tobytes()

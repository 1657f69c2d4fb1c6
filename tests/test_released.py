"""Model folders and room stores of format 1 give the answers that the release gave.

fixtures/released/README.md says what is pinned, and what to do when one of these fails.
"""

import pytest
from fixtures.released import cases
from fixtures.released.compare import changes
from servers import Redis


@pytest.fixture(scope="module")
def pinned():
    return cases.recorded("answers")


@pytest.fixture
def sqlite_store(save):
    return save("rooms.sqlite", cases.read("rooms.sqlite"))


@pytest.fixture
def redis_store(tmp_path):
    redis = Redis(tmp_path)
    for command in cases.recorded("rooms.redis"):
        redis.client.execute_command(*command)
    yield redis.url
    redis.kill()


def assert_unchanged(pinned, found):
    if changed := changes(pinned, found):
        pytest.fail("\n".join([f"{len(changed)} answers have changed:", *changed[:10]]))


@pytest.mark.parametrize("name", cases.CASES)
def test_a_stored_model_gives_its_released_answers(pinned, name):
    assert_unchanged(pinned[name], cases.CASES[name](cases.HERE))


@pytest.mark.parametrize("store", ["sqlite_store", "redis_store"])
def test_a_stored_room_opens_whole_and_goes_on_as_it_would_have(pinned, store, request):
    with cases.serve(request.getfixturevalue(store), cases.HERE) as server:
        assert_unchanged(pinned["stored-rows"], cases.stored_rows(server))
        assert_unchanged(pinned["later-answers"], cases.later_answers(server))

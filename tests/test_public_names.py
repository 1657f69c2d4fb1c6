"""The released Python names, command options, row fields and routes all still exist."""

import pytest
from fixtures.released import names

EXTRAS = {"training": "torch", "routes": "fastapi"}


@pytest.mark.parametrize("kind", names.KINDS)
def test_no_released_name_is_gone(kind):
    if kind in EXTRAS:
        pytest.importorskip(EXTRAS[kind])
    lines = (names.HERE / "public-names.txt").read_text("utf-8").splitlines()
    released = {line.removeprefix(f"{kind}: ") for line in lines if line.startswith(f"{kind}: ")}
    assert released
    assert sorted(released.difference(names.KINDS[kind]())) == []

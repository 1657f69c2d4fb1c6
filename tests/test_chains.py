from pytest import approx

from towhom.addressees.chains import Chains
from towhom.core.messages import ROOM, Person, Ranking

ANA, BO, CY = (Person(name, name) for name in ("ana", "bo", "cy"))
REACH = 128


def test_a_speakers_lines_add_up():
    chains = Chains(REACH)
    for speaker in (ANA, ANA, BO):
        chains.state(speaker, ROOM)
    assert chains.follow(CY, Ranking([1, 2, 3], [0.4, 0.3, 0.3])) == approx({ANA: 0.6, BO: 0.4})


def test_ones_own_line_passes_on_its_whole_distribution():
    chains = Chains(REACH)
    chains.state(ANA, ROOM)
    chains.state(BO, ROOM)
    assert chains.follow(CY, Ranking([2, 1], [0.6, 0.4])) == approx({ANA: 0.6, BO: 0.4})
    assert chains.follow(CY, Ranking([1, 2], [0.7, 0.3])) == approx({ANA: 0.42, BO: 0.58})


def test_ones_own_start_is_for_the_room():
    chains = Chains(REACH)
    assert chains.follow(ANA, Ranking([0], [1.0])) == {ROOM: 1}
    assert chains.follow(ANA, Ranking([1], [1.0])) == {ROOM: 1}


def test_a_chain_is_followed_only_so_far():
    chains = Chains(REACH)
    chains.state(ANA, BO)
    found = [chains.follow(ANA, Ranking([1], [1.0])) for _ in range(REACH + 1)]
    assert found == [{BO: 1}] * REACH + [{ROOM: 1}]

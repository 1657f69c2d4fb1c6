"""Properties of DiSAN and CASA-NLU, on networks with random weights."""

from itertools import pairwise, product

import pytest
from msgspec.structs import replace

from towhom.datasets.intents.bot import Bot, Conversation, Example, SlotSpan
from towhom.intents.history import DialogueHistory
from towhom.intents.model import Engine
from towhom.intents.words import words_of
from towhom.readers.reading import Reading

pytest.importorskip("torch", reason="needs the train extra")

import torch

from towhom.networks import CasaNLU, DiSAN
from towhom.networks.dropout import Dropout
from towhom.training.devices import beside
from towhom.training.intents.answers import answers_to
from towhom.training.intents.crf import CRF
from towhom.training.intents.encoder import WordEncoder
from towhom.training.intents.learner import Learner
from towhom.training.intents.saving import save
from towhom.training.intents.settings import Settings

TALK = [
    Example("a table for two", "book", (SlotSpan("people", 12, 15),), act="greet", prompt="Hello"),
    Example("for friday", "day", (SlotSpan("day", 4, 10),), act="ask_day", prompt="When?"),
    Example("two", "time", (SlotSpan("time", 0, 3),), act="ask_time", prompt="What time?"),
    Example("yes a table for friday for two", "agree", act="confirm"),
    Example("thanks", "thank", prompt="Done"),
]
KINDS = [Settings(), Settings(preset="paper"), Settings("cgru", "paper"), Settings("nc", "paper")]
every_kind = pytest.mark.parametrize("settings", KINDS, ids=lambda s: f"{s.network}-{s.preset}")


def untrained(settings):
    learner = Learner([Conversation(TALK)] * 2, Bot(Reading()), settings)
    learner.network.eval().requires_grad_(False)
    return learner


def scores(learner, *runs, row):
    """One turn's intent scores and tag scores, end to end."""
    batch = learner.batcher.batch(runs)
    output = learner.network(batch)
    return torch.cat([output.intents[row], output.tags[row][batch.real[row]].flatten()])


def same(one, other):
    return torch.allclose(one, other, atol=1e-5)


def changed(number, **fields):
    return [replace(turn, **fields) if n == number else turn for n, turn in enumerate(TALK)]


@pytest.mark.parametrize("as_printed", [False, True])
def test_each_direction_sees_only_its_own_side(as_printed):
    encoder = DiSAN(20, 8, as_printed=as_printed).eval()
    one, other = (encoder(torch.tensor([[2, 3, x, 5, 6]]))[0][0] for x in (4, 9))
    moved = (one - other).abs() > 1e-7
    assert moved[:, :8].any(dim=1).tolist() == [False, False, True, True, True]
    assert moved[:, 8:].any(dim=1).tolist() == [True, True, True, False, False]


def test_attention_is_a_softmax_and_gives_zeros_where_it_has_nothing():
    direction, states = DiSAN(20, 8).forwards, torch.randn(1, 3, 8) * 9
    attended = direction.attend(states, torch.ones(1, 3, 3).tril(-1))[0]
    scores = 5 * ((direction.of_own(states[0, 2]) + direction.of_other(states[0, :2])) / 5).tanh()
    assert not attended[0].any() and same(attended[1], states[0, 0])
    assert same(attended[2], (scores.softmax(dim=0) * states[0, :2]).sum(dim=0))


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    kept = Dropout(0.3)(torch.ones(333, 101))
    assert [(kept == 0).float().mean(), kept.mean()] == pytest.approx([0.3, 1], abs=0.015)


def test_training_embeds_tokens_as_parsing_does():
    encoder, tokens = (
        WordEncoder(20, Settings(size=8)),
        torch.randint(20, (2, 3, 9)) * (torch.rand(2, 3, 9) < 0.7),
    )
    real, encoder.disan.drop.p = torch.ones(2, 3, dtype=torch.bool), 0
    assert same(encoder.train()(tokens, real)[1], encoder.eval()(tokens, real)[1])


@every_kind
def test_padding_and_other_dialogues_change_nothing_even_for_one_token(settings):
    learner = untrained(settings)
    alone = scores(learner, TALK[2:3], row=0)
    assert alone.isfinite().all() and same(alone, scores(learner, TALK, TALK[2:3], TALK, row=5))


@every_kind
def test_no_turn_sees_its_own_labels_or_a_later_turn(settings):
    learner = untrained(settings)
    usual = scores(learner, TALK, row=2)
    assert same(usual, scores(learner, changed(2, intent="book", spans=()), row=2))
    assert same(usual, scores(learner, changed(3, text="for", act="greet", prompt="Hello"), row=2))
    assert same(usual, scores(learner, TALK[:3], row=2))


SIGNALS = {
    "intents": changed(1, intent="thank"),
    "slots": changed(1, spans=()),
    "acts": changed(2, act="confirm", prompt="Done"),
    "utterances": changed(1, text="yes friday"),
}


@pytest.mark.parametrize("network", ["casa", "cgru"])
@pytest.mark.parametrize("without", SIGNALS)
def test_each_switch_turns_off_its_signal_and_no_other(network, without):
    learner = untrained(Settings(network, without=(without,)))
    usual = scores(learner, TALK, row=2)
    unheard = [name for name, talk in SIGNALS.items() if same(usual, scores(learner, talk, row=2))]
    assert unheard == [without]


@pytest.mark.parametrize("history", [0, 1, 3])
def test_the_history_is_k_turns_long(history):
    learner = untrained(Settings(history=history))
    usual = scores(learner, TALK, row=4)
    heard = [
        n for n in range(4) if not same(usual, scores(learner, changed(n, intent="thank"), row=4))
    ]
    assert heard == list(range(4 - history, 4))


@pytest.mark.parametrize("network", ["casa", "cgru"])
def test_the_summary_of_the_turns_takes_in_the_current_one(network):
    learner, summaries = untrained(Settings(network, "paper")), []
    learner.network.layers.summarise.register_forward_hook(lambda *call: summaries.append(call[2]))
    for talk in (TALK, changed(2, text="friday")):
        scores(learner, talk, row=2)
    assert not same(summaries[0][2], summaries[1][2])


def test_the_papers_tagger_is_told_the_earlier_intents():
    learner = untrained(Settings(preset="paper"))
    usual, other = (scores(learner, talk, row=2) for talk in (TALK, SIGNALS["intents"]))
    assert not same(usual[len(TALK) :], other[len(TALK) :])


def test_its_own_history_is_what_it_would_answer_with_no_label_in_view():
    learner = untrained(Settings())
    network, batch = learner.network, learner.batcher.batch([TALK * 3, TALK[1:]])
    network.layers.of_intent.weight.mul_(100)
    own = network(batch, own_history=1).intents
    assert same(own, network(batch._replace(intents=batch.intents.flip(0)), own_history=1).intents)
    assert same(own, network(batch._replace(intents=own.argmax(dim=1))).intents)
    assert not same(own, network(batch).intents)


def test_the_public_network_passes_over_a_missing_turn():
    network = CasaNLU(words=20, intents=4, slots=2, acts=3, history=2).eval()
    tokens, acts = torch.tensor([[[4, 5, 0], [6, 7, 8], [0, 0, 0]]]), torch.tensor([[1, 0]])
    usual, missing, earlier = (
        network(tokens, torch.tensor([intents]), torch.ones(1, 2), acts)
        for intents in ([0, -1], [0, 3], [3, -1])
    )
    assert [tuple(part.shape) for part in usual] == [(1, 4), (1, 4), (1, 3, 5)]
    assert same(usual.intents, missing.intents) and not same(usual.intents, earlier.intents)


@pytest.mark.parametrize("settings", KINDS[::2], ids=["default", "cgru"])
def test_every_tensor_is_made_on_the_networks_device(settings):
    learner = untrained(settings)
    network = learner.network.to("meta").train()
    batch = beside(network, learner.batcher.batch([TALK[:2]]))
    assert network.chain.losses(network(batch, 0.5).tags, batch.tags, batch.real).is_meta


def test_the_crf_gives_the_probability_of_a_path_among_the_valid_ones():
    crf, emitted = CRF(5).requires_grad_(False), torch.randn(1, 4, 5)
    crf.learned_moves.normal_()

    def total(tags):
        return emitted[0, range(3), tags].sum() + sum(crf.moves[m] for m in pairwise([0, *tags, 0]))

    every = torch.stack([total(tags) for tags in product(range(5), repeat=3)]).logsumexp(dim=0)
    loss = crf.losses(emitted, torch.tensor([[0, 3, 4, 1]]), torch.arange(4)[None] < 3)
    assert loss.item() == pytest.approx((every - total((0, 3, 4))).item(), abs=1e-4)


@pytest.mark.parametrize("settings", [*KINDS[::2], None], ids=["default", "cgru", "pretrained"])
def test_onnx_answers_as_torch_does(settings, tmp_path, request):
    learner = untrained(settings or Settings(encoder=request.getfixturevalue("tiny_bert")))
    learner.network.layers.intent.weight.mul_(20)
    save(learner, {}, tmp_path)
    engine, history = Engine(tmp_path), DialogueHistory(3)
    answers = answers_to(learner.network, batch := learner.batcher.batch([TALK]))
    scores = torch.tensor([answer.scores.tolist() for answer in answers])
    if convolution := learner.network.convolution:
        scores += convolution(batch.meanings, batch.real)
    for turn, answer, own in zip(TALK, answers, scores, strict=True):
        history.answer(turn.prompt, turn.act)
        parse, exchange = engine.understand(turn.text, history)
        history.exchanges.append(exchange)
        expected = sorted(own.softmax(dim=0).tolist(), reverse=True)
        assert [c.probability for c in parse.intent_ranking] == pytest.approx(expected, abs=2e-4)
        places = words_of(turn.text).places
        edges = [(places[first][0], places[stop - 1][1]) for _, first, stop in answer.spans]
        assert [(slot.start, slot.end) for slot in parse.slots] == edges

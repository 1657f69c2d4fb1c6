"""The baseline for intents and slots: a linear SVM on TF-IDF, and a CRF.

Both are told the bot's act and the intent before, which in use is their own.
"""

import tempfile
from pathlib import Path

import numpy as np
import pycrfsuite
from scipy.sparse import hstack
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from towhom import Parse, Slot
from towhom.datasets.intents.bot import UNLABELLED
from towhom.evaluation.intents import Outcome
from towhom.intents.spans import spans_of, tags_of
from towhom.intents.words import shape_of, words_of

NULL = "(null)"


class SvmAndCrf:
    def __init__(self, train, dev=(), acts=True):
        self._acts, self._threshold, self._svm, self._crf = acts, -np.inf, None, None
        turns = [turn for conversation in train for turn in conversation.turns]
        contexts = [
            self._context(turn, c.turns[n - 1].intent if n else UNLABELLED)
            for c in train
            for n, turn in enumerate(c.turns)
        ]
        self._intents = {turn.intent for turn in turns}
        self._slots = sorted({span.name for turn in turns for span in turn.spans})
        if self._intents != {UNLABELLED}:
            self._fit_svm(turns, contexts)
        if self._slots:
            self._fit_crf(turns, contexts)
        if None in self._intents and dev:
            self._fit_threshold([turn for conversation in dev for turn in conversation.turns])

    def outcomes(self, conversations):
        for conversation in conversations:
            before = UNLABELLED
            for number, turn in enumerate(conversation.turns):
                parse = self.parse(turn.text, self._context(turn, before))
                before, seen = parse.intent, turn.intent in self._intents
                yield Outcome(turn, not number, seen, parse, parse)

    def parse(self, text, context):
        intent, slots = UNLABELLED, []
        if self._svm:
            scores = self._svm.decision_function(self._vectors([text], [context]))[0]
            intent = str(self._svm.classes_[scores.argmax()])
            intent = None if intent == NULL or scores.max() < self._threshold else intent
        if self._crf:
            words = words_of(text)
            for slot, first, last in spans_of(
                [int(t) for t in self._crf.tag(_features(words, context))]
            ):
                start, end = words.places[first][0], words.places[last - 1][1]
                slots.append(Slot(self._slots[slot], start, end, text[start:end]))
        return Parse(intent, 1.0, [], slots)

    def _context(self, turn, before):
        return [f"after {before}", *(turn.act.split() if self._acts else ())]

    def _fit_svm(self, turns, contexts):
        texts = [turn.text for turn in turns]
        self._tfidf = [
            TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\w+").fit(texts),
            TfidfVectorizer(ngram_range=(2, 5), sublinear_tf=True, analyzer="char_wb").fit(texts),
        ]
        labels = [turn.intent or NULL for turn in turns]
        self._svm = LinearSVC(random_state=0).fit(self._vectors(texts, contexts), labels)

    def _vectors(self, texts, contexts):
        told = FeatureHasher(4096, input_type="string").transform(contexts)
        return hstack([*(tfidf.transform(texts) for tfidf in self._tfidf), told], format="csr")

    def _fit_threshold(self, turns):
        contexts = [self._context(turn, UNLABELLED) for turn in turns]
        scores = self._svm.decision_function(self._vectors([t.text for t in turns], contexts))
        best, right = self._svm.classes_[scores.argmax(axis=1)], [t.intent or NULL for t in turns]
        self._threshold = max(
            np.arange(-1, 0.5, 0.02),
            key=lambda step: (np.where(scores.max(axis=1) < step, NULL, best) == right).sum(),
        )

    def _fit_crf(self, turns, contexts):
        trainer = pycrfsuite.Trainer(
            params={"c1": 0.05, "c2": 0.05, "max_iterations": 60}, verbose=False
        )
        for turn, context in zip(turns, contexts, strict=True):
            words = words_of(turn.text)
            spans = [(self._slots.index(name), start, end) for name, start, end in turn.spans]
            trainer.append(_features(words, context), list(map(str, tags_of(words.places, spans))))
        with tempfile.TemporaryDirectory() as folder:
            trainer.train(path := str(Path(folder, "crf")))
            self._crf = pycrfsuite.Tagger()
            self._crf.open(path)


def _features(words, context):
    around = ["", "", *words.folded, "", ""]
    return [
        [
            *(f"{offset} {around[n + offset]}" for offset in range(5)),
            *(f"pair {offset} {around[n + offset]} {around[n + offset + 1]}" for offset in (1, 2)),
            *(f"starts {word[:3]}", f"ends {word[-3:]}", f"shape {shape_of(words.written[n])}"),
            *(f"told {item}" for item in context),
        ]
        for n, word in enumerate(words.folded)
    ]

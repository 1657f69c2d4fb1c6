// Addressees, answers and the starts of threads, as they stand with the reader's corrections.
// The rules are those of facts.py.

import { everything, isSpoken, messages, MISSING, momentOf } from "./chat.js";
import { corrections } from "./corrections.js";
import { links } from "./links.js";

const { addressees, opens, answers, answer, wait, speaker } = messages;
const ANALYSED = { addressees, opens, answers, answer, wait };

export const facts = Object.seal({ ...ANALYSED });
export const isUnanswered = (n) => messages.asks[n] === 1 && facts.answer[n] < 0;

/** Brings the threads and the facts in line with the corrections. */
export function followCorrections() {
  links.rethread();
  if (!corrections.parents.size) Object.assign(facts, ANALYSED);
  else Object.assign(facts, { addressees: findAddressees(), opens: findOpeners() }, findAnswers());
}

/** A message that names nobody is for its parent's speaker, or for whom its own parent was. */
function findAddressees() {
  const found = [...addressees];
  for (const [n, parent] of [...corrections.parents].sort(([a], [b]) => a - b)) {
    if (messages.namesAddressees[n] || parent === MISSING) continue;
    if (parent < 0 || !isSpoken(parent)) found[n] = [];
    else found[n] = speaker[parent] === speaker[n] ? found[parent].slice(0, 1) : [speaker[parent]];
  }
  return found;
}

function findOpeners() {
  const seen = new Uint8Array(everything.length);
  return everything.map((n) => {
    if (!isSpoken(n) || seen[links.thread[n]]) return 0;
    return (seen[links.thread[n]] = 1);
  });
}

function findAnswers() {
  const filled = (value) => everything.map(() => value);
  const found = { answers: filled(0), answer: filled(-1), wait: filled(-1) };
  const replies = everything.filter((n) => isSpoken(n) && links.parent(n) >= 0);
  const inQuestion = [...messages.asks];
  for (const n of replies) {
    const parent = links.parent(n);
    if (speaker[n] === speaker[parent]) inQuestion[n] |= inQuestion[parent];
    else found.answers[n] = inQuestion[parent];
  }
  const first = filled(Infinity);
  for (const n of replies.reverse()) {
    const parent = links.parent(n);
    first[parent] = Math.min(first[parent], speaker[n] === speaker[parent] ? first[n] : n);
  }
  for (const n of everything) {
    if (!messages.asks[n] || first[n] === Infinity) continue;
    const seconds = (momentOf(first[n]) - momentOf(n)) / 1000;
    found.answer[n] = first[n];
    found.wait[n] = Number.isNaN(seconds) ? -1 : Math.max(0, seconds);
  }
  return found;
}

// The reader's corrections, and how the browser keeps them.
//
// A page keeps `{format: 2, corrections, adopted}` under `fingerprint:revision`. The revision
// stands for the corrections that its file holds, so a page made from a download has its own.
// Format 1 was one list under the fingerprint alone, for all those pages. It is never written.

import { analysedLink, everything, isSpoken, messages, NONE, report } from "./chat.js";
import { storage } from "./storage.js";

const OWN_KEY = `${report.fingerprint}:${report.revision}`;
const isCorrectedFile = everything.some((n) => analysedLink(n) === "user");

export const mayAnswer = (n, parent) =>
  parent < n && isSpoken(parent) && messages.channel[parent] === messages.channel[n];

/** Besides an earlier message: a start, or the link as it was, to an event or a missing parent. */
export const mayLink = (n, parent) =>
  isSpoken(n) && (parent === NONE || parent === messages.parent[n] || mayAnswer(n, parent));

/** Reads a stored list of `[message, parent]`, without what cannot be a link in this chat. */
function linksIn(stored) {
  const isPair = (pair) => Array.isArray(pair) && pair.length === 2 && pair.every(Number.isInteger);
  const pairs = Array.isArray(stored) ? stored.filter(isPair) : [];
  return new Map(pairs.filter(([n, parent]) => mayLink(n, parent)));
}

/** The corrections of format 1 that some page of this chat has adopted and then changed. */
function changedSinceAdopted() {
  return storage.keys(`${report.fingerprint}:`).flatMap((key) => {
    const stored = storage.read(key);
    const kept = linksIn(stored?.corrections);
    return [...linksIn(stored?.adopted)].filter(([n, parent]) => kept.get(n) !== parent);
  });
}

export const corrections = Object.seal({
  /** From a message to its parent. The latest correction is last. */
  parents: new Map(),
  /** The corrections of format 1 that this page has taken over. */
  adopted: new Map(),
  /** Those that it has not, because its file corrects the same message otherwise. */
  overruled: new Map(),
  isStored: true,

  load() {
    const stored = storage.read(OWN_KEY);
    corrections.parents = linksIn(stored?.corrections);
    corrections.adopted = linksIn(stored?.adopted);
    corrections.overruled = new Map();
    const changed = new Set(isCorrectedFile ? changedSinceAdopted().map(String) : []);
    const fresh = new Map();
    for (const [n, parent] of linksIn(storage.read(report.fingerprint))) {
      if (corrections.adopted.get(n) === parent || changed.has(String([n, parent]))) continue;
      if (analysedLink(n) !== "user") fresh.set(n, parent);
      else if (parent !== messages.parent[n]) corrections.overruled.set(n, parent);
    }
    if (fresh.size) corrections.adopt(fresh);
  },

  adopt(parents) {
    corrections.adopted = new Map([...corrections.adopted, ...parents]);
    corrections.overruled = new Map([...corrections.overruled].filter(([n]) => !parents.has(n)));
    corrections.save(new Map([...corrections.parents, ...parents]));
  },

  /** Without a parent, takes the correction back. */
  set(n, parent) {
    const parents = new Map(corrections.parents);
    parents.delete(n);
    if (parent !== undefined) parents.set(n, parent);
    corrections.save(parents);
  },

  save(parents) {
    corrections.parents = parents;
    const stored = { format: 2, corrections: [...parents], adopted: [...corrections.adopted] };
    corrections.isStored = storage.write(OWN_KEY, stored);
  },
});

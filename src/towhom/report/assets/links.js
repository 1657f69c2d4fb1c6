// Links and threads as they stand with the reader's corrections.

const COLOURS = 8;

const links = {
  /** From a message to its parent, or to -1 for a start. The latest correction is last. */
  corrections: new Map(),
  isStored: true,
  thread: new Int32Array(everything.length),
  threadSize: new Int32Array(everything.length),
  colours: new Int8Array(everything.length).fill(-1),

  parent: (n) => links.corrections.get(n) ?? messages.parent[n],
  kind: (n) => (links.corrections.has(n) ? "user" : analysedLink(n)),

  gainedReply: (n) =>
    [...links.corrections].some(
      ([reply, parent]) => parent === n && messages.speaker[reply] !== messages.speaker[n],
    ),

  /** A message that stands alone has no colour. */
  colour(n) {
    const thread = links.thread[n];
    return links.threadSize[thread] > 1 ? `thread-${links.colours[thread]}` : "alone";
  },

  mayAnswer: (n, parent) =>
    parent < n && isSpoken(parent) && messages.channel[parent] === messages.channel[n],

  /** Besides an earlier message: a start, or the link as it was, which may lead to an event. */
  allows: (n, parent) =>
    isSpoken(n) && (parent === -1 || parent === messages.parent[n] || links.mayAnswer(n, parent)),

  load() {
    const stored = storage.read(report.fingerprint);
    links.corrections.clear();
    for (const pair of Array.isArray(stored) ? stored : []) {
      const isPair = Array.isArray(pair) && pair.length === 2 && pair.every(Number.isInteger);
      if (isPair && links.allows(...pair)) links.corrections.set(...pair);
    }
    links.rethread();
  },

  /** Without a parent, takes the correction back. */
  correct(n, parent) {
    links.corrections.delete(n);
    if (parent !== undefined) links.corrections.set(n, parent);
    links.isStored = storage.write(report.fingerprint, [...links.corrections]);
    links.rethread();
  },

  rethread() {
    const { thread, threadSize } = links;
    threadSize.fill(0);
    for (const n of everything) {
      const parent = links.parent(n);
      if (messages.staysInThread[n]) thread[n] = messages.thread[n];
      else if (parent >= 0) thread[n] = thread[parent];
      else thread[n] = links.corrections.has(n) ? n : messages.thread[n];
      threadSize[thread[n]] += isSpoken(n);
    }
    links.paint();
  },

  /** A new thread takes the colour that was last seen longest ago. The others keep theirs. */
  paint() {
    const { thread, threadSize, colours } = links;
    const seen = new Array(COLOURS).fill(-1);
    for (const n of everything) {
      if (threadSize[thread[n]] < 2) continue;
      if (colours[thread[n]] < 0) colours[thread[n]] = seen.indexOf(Math.min(...seen));
      seen[colours[thread[n]]] = n;
    }
  },
};

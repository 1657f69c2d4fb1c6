// Links and threads as they stand with the reader's corrections.

import { analysedLink, everything, isSpoken, messages, MISSING, report } from "./chat.js";
import { corrections } from "./corrections.js";

const COLOURS = 8;

export const links = Object.seal({
  thread: new Int32Array(everything.length),
  threadSize: new Int32Array(everything.length),
  colours: new Int8Array(everything.length).fill(-1),

  parent: (n) => corrections.parents.get(n) ?? messages.parent[n],
  kind: (n) => (corrections.parents.has(n) ? "user" : analysedLink(n)),

  /** A message that stands alone has no colour. */
  colour(n) {
    const thread = links.thread[n];
    return links.threadSize[thread] > 1 ? `thread-${links.colours[thread]}` : "alone";
  },

  rethread() {
    const { thread, threadSize } = links;
    const firstReplies = new Map(); // replies to one missing message share a thread
    threadSize.fill(0);
    for (const n of everything) {
      const parent = links.parent(n);
      const missing = parent === MISSING && `${messages.channel[n]} ${report.missingParents[n]}`;
      if (missing && !firstReplies.has(missing)) firstReplies.set(missing, n);
      if (messages.staysInThread[n]) thread[n] = messages.thread[n];
      else if (parent >= 0) thread[n] = thread[parent];
      else if (missing)
        thread[n] = firstReplies.get(missing) === n ? n : thread[firstReplies.get(missing)];
      else thread[n] = corrections.parents.has(n) ? n : messages.thread[n];
      threadSize[thread[n]] += Number(isSpoken(n));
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
});

// The whole chat with its corrections, as JSON Lines for towhom to analyse or learn from.

import { everything, isGuess, isSpoken, messages, MISSING, NONE, report } from "./chat.js";
import { element } from "./elements.js";
import { links } from "./links.js";

export const corrected = () => everything.filter((n) => links.kind(n) === "user");

/** The id that a stated link names. A native one without a parent named the message itself. */
function statedParent(n) {
  const parent = links.parent(n);
  if (parent === MISSING) return report.missingParents[n];
  if (parent === NONE) return links.kind(n) === "native" ? messages.id[n] : null;
  return messages.id[parent];
}

/** What the platform and the reader state. A guess is left out, so that it is never a label. */
function statedRow(n) {
  const [speaker, speakerId, bot] = report.authors[messages.author[n]];
  const isStated = !isGuess(links.kind(n));
  return {
    id: messages.id[n],
    channel: report.channels[messages.channel[n]],
    time: messages.time[n],
    speaker,
    speaker_id: speakerId,
    text: messages.text[n],
    kind: isSpoken(n) ? "message" : "event",
    bot,
    mentions: messages.mentions[n],
    thread_root: messages.threadRoot[n],
    reply_to: isStated ? statedParent(n) : null,
    reply_source: isStated ? links.kind(n) : null,
  };
}

/** JSON allows these as they are, but some readers take them for the end of a line. */
const escapeBreaks = (json) =>
  json.replace(
    /[\x85\u2028\u2029]/g,
    (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

function line(n) {
  const known = JSON.stringify(statedRow(n));
  const extras = report.extras[n];
  return `${escapeBreaks(extras ? `${known.slice(0, -1)},${extras}}` : known)}\n`;
}

export function downloadCorrections() {
  const lines = (report.order ?? everything).map(line);
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  element("a", { href, download: "corrections.jsonl" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

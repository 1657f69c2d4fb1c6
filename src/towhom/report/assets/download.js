// The corrected channels as JSON Lines, for `towhom analyze`, `evaluate` and `train replies`.

const corrected = () => everything.filter((n) => links.kind(n) === "user");

/** What the platform and the reader state. A guess is left out, so that it is never a label. */
function statedRow(n) {
  const [speaker, speakerId, bot] = report.authors[messages.author[n]];
  const parent = links.parent(n);
  const isStated = links.kind(n) === "user" || links.kind(n) === "native";
  const isKept = isStated && (parent >= 0 || links.kind(n) === "user");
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
    reply_to: isKept && parent >= 0 ? messages.id[parent] : null,
    reply_source: isKept ? links.kind(n) : null,
  };
}

/** JSON allows these as they are, but some readers take them for the end of a line. */
const escapeBreaks = (json) =>
  json.replace(
    /[\x85\u2028\u2029]/g,
    (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

function downloadCorrections() {
  const channels = new Set(corrected().map((n) => messages.channel[n]));
  if (!channels.size) return;
  const lines = everything
    .filter((n) => channels.has(messages.channel[n]))
    .map((n) => `${escapeBreaks(JSON.stringify(statedRow(n)))}\n`);
  const href = URL.createObjectURL(new Blob([lines.join("")], { type: "application/jsonl" }));
  element("a", { href, download: "corrections.jsonl" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

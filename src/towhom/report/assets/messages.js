// The list of messages, which the chat and the correcting view share.

import { drawArcs, legendItem, LINK_NAMES } from "./arcs.js";
import {
  channelNames,
  clock,
  everything,
  hasText,
  isDated,
  isGuess,
  isSpoken,
  isUnanswered,
  messages,
  MISSING,
  names,
  NONE,
  report,
  speakerName,
} from "./chat.js";
import { byId, drawing, element, refill } from "./elements.js";
import { links } from "./links.js";
import { VirtualList } from "./list.js";
import { cut, DAY, dayName, number, oneLine, percent, printable } from "./wording.js";

const [SHORT_TEXT, SHORT_LINES] = [600, 8];
const NEAR = 12; // rows; a parent further up than this is quoted
const MOST_HIGHLIGHTS = 200;
export const MISSING_PARENT = "A message that is not in this chat";

const canvas = drawing("svg", { class: "arcs", "aria-hidden": true });

export const reader = Object.seal({
  /** @type {number[]} */
  shown: [],
  placeOf: new Int32Array(everything.length),
  selected: -1,
  /** @type {RegExp[]} */
  patterns: [],
  expanded: new Set(),
  /** The message that is being corrected. */
  subject: -1,
  list: new VirtualList(byId("messages"), messageRow, followList),

  setUp() {
    reader.list.block.append(canvas);
    byId("messages").addEventListener("scroll", reader.tellPlace, { passive: true });
    refill(
      byId("legend"),
      report.linkKinds.map((kind) => legendItem(kind, false)),
    );
    refill(
      byId("help-legend"),
      report.linkKinds.map((kind) => legendItem(kind, true)),
    );
  },

  /** The channel and the day at the top of the screen, once their heading has scrolled away. */
  tellPlace() {
    const n = reader.shown[reader.list.firstSeen];
    const place = [
      channelNames.length > 1 && channelNames[messages.channel[n]],
      isDated(clock[n]) && dayName(clock[n]),
    ];
    const words = byId("messages").scrollTop > 20 ? place.filter(Boolean).join(" · ") : "";
    if (byId("place").textContent !== words) byId("place").textContent = words;
  },

  /** Where the selected message is on the screen, if it is. */
  get offset() {
    const offset = reader.list.offsetOf(reader.placeOf[reader.selected]);
    return offset >= 0 && offset < byId("messages").clientHeight - 30 ? offset : undefined;
  },

  /** Shows these messages: from the top, or round the selected one if it is among them. */
  show(shown, patterns, offset) {
    Object.assign(reader, { shown, patterns });
    reader.placeOf.fill(-1);
    shown.forEach((n, index) => (reader.placeOf[n] = index));
    byId("nothing").hidden = shown.length > 0;
    const index = reader.placeOf[reader.selected] ?? -1;
    if (index < 0) reader.list.show(shown.length);
    else reader.list.show(shown.length, index, offset ?? byId("messages").clientHeight / 2);
  },

  select(n) {
    const { list, placeOf } = reader;
    list.rowAt(placeOf[reader.selected])?.setAttribute("aria-selected", false);
    reader.selected = n;
    list.rowAt(placeOf[n])?.setAttribute("aria-selected", true);
    list.reveal(placeOf[n]);
    list.onChange();
  },

  /** Moves the selection by so many rows. One that has scrolled away starts again on the screen. */
  step(rows) {
    const { list, shown, placeOf } = reader;
    if (!shown.length) return;
    const from = placeOf[reader.selected];
    const index = !Number.isFinite(rows) ? rows : list.rowAt(from) ? from + rows : list.firstSeen;
    reader.select(shown[Math.max(0, Math.min(shown.length - 1, index))]);
  },

  /** Draws the rows again, and keeps the words that are selected in one of them. */
  refreshKeepingSelection(n) {
    const selection = getSelection();
    if (!selection?.anchorNode || !selection.focusNode) return reader.list.refresh();
    const { anchorNode, anchorOffset, focusNode, focusOffset } = selection;
    const words = () => reader.list.rowAt(reader.placeOf[n])?.querySelector(".text");
    const before = words();
    reader.list.refresh();
    if (!before?.contains(anchorNode) || !before.contains(focusNode)) return;
    words()?.replaceWith(before);
    selection.setBaseAndExtent(anchorNode, anchorOffset, focusNode, focusOffset);
  },

  toggleLength(n) {
    if (!reader.expanded.delete(n)) reader.expanded.add(n);
    reader.list.refresh();
    reader.select(n);
  },
});

/** Brings the arcs, and what tells the reader's place, in line with the rows. */
function followList() {
  drawArcs(canvas, reader.list, reader.shown, reader.placeOf, reader.selected);
  const row = reader.list.rowAt(reader.placeOf[reader.selected]);
  byId("messages").setAttribute("aria-activedescendant", row?.id ?? "");
  reader.tellPlace();
}

function messageRow(index) {
  const n = reader.shown[index];
  const { subject } = reader;
  const row = element(
    `div.row.${links.colour(n)}`,
    {
      id: `message-${n}`,
      role: "option",
      "data-n": n,
      "aria-selected": n === reader.selected,
      "aria-posinset": index + 1,
      "aria-setsize": reader.shown.length,
    },
    heading(n, reader.shown[index - 1]),
    element(
      "div.line",
      element("span.time", hourOf(n)),
      who(n),
      element("div.body", quote(n, index), text(n), tags(n)),
      isSpoken(n) && linkLabel(n),
    ),
  );
  row.classList.toggle("event", !isSpoken(n));
  row.classList.toggle("subject", n === subject);
  row.classList.toggle("parent", subject >= 0 && n === links.parent(subject));
  row.classList.toggle("later", subject >= 0 && n > subject);
  return row;
}

export const hourOf = (n) => messages.time[n]?.slice(11, 16) ?? "";

/** Stands where the channel or the day changes. */
function heading(n, before) {
  const isNewChannel = messages.channel[n] !== messages.channel[before];
  const isNewDay =
    isDated(clock[n]) && Math.floor(clock[n] / DAY) !== Math.floor(clock[before] / DAY);
  const channel = channelNames.length > 1 && element("bdi", channelNames[messages.channel[n]]);
  if (!isNewDay && !(isNewChannel && channel)) return null;
  return element("div.heading", channel, isDated(clock[n]) && element("span", dayName(clock[n])));
}

function who(n) {
  const isMoved = links.parent(n) !== messages.parent[n]; // the addressee went with the old link
  const people = isMoved ? [messages.speaker[links.parent(n)]] : messages.addressees[n];
  const others = people.filter((person) => person >= 0 && person !== messages.speaker[n]);
  const addressees = cut(others.map((person) => names[person]).join(", "), 200);
  return element(
    "span.who",
    { title: `${speakerName(n)} to ${addressees || "the room"}` },
    element("bdi.speaker", speakerName(n)),
    addressees !== "" && element("span.to", " → ", element("bdi", addressees)),
  );
}

/** The start of a parent that the arc alone would not show. */
function quote(n, index) {
  const parent = links.parent(n);
  if (parent === MISSING) return element("div.quote.missing", `↑ ${MISSING_PARENT}`);
  if (parent < 0 || (reader.placeOf[parent] >= 0 && index - reader.placeOf[parent] <= NEAR))
    return null;
  const words = hasText
    ? [": ", element("bdi", oneLine(messages.text[parent]))]
    : ` ${hourOf(parent)}`;
  return element(
    "div.quote",
    { "data-action": "parent" },
    "↑ ",
    element("bdi", speakerName(parent)),
    words,
  );
}

function text(n) {
  if (!hasText) return null;
  const whole = messages.text[n].trim();
  const lines = whole.slice(0, SHORT_TEXT).split("\n", SHORT_LINES).join("\n");
  const isLong = whole.length > lines.length;
  const isCut = isLong && !reader.expanded.has(n);
  const shown = printable(isCut ? cut(whole, lines.length) : whole);
  const label = isCut ? `Show all ${number(whole.length)} characters` : "Show less";
  return [
    element("div.text", { dir: "auto" }, highlighted(shown)),
    isLong && element("span.more", { "data-action": "length" }, label),
  ];
}

function highlighted(words) {
  if (!reader.patterns.length) return words;
  const pieces = words.split(
    new RegExp(`(${reader.patterns.map((p) => p.source).join("|")})`, "iu"),
  );
  const rest = pieces.splice(2 * MOST_HIGHLIGHTS).join("");
  return [...pieces.map((piece, k) => (k % 2 ? element("mark", piece) : piece)), rest];
}

export const intentName = (intent) => (intent === null ? "out of scope" : oneLine(intent));
export const slotName = ([name, value]) => `${oneLine(name)}: ${oneLine(value)}`;

function tags(n) {
  const parse = report.parses?.[n];
  return [
    !hasText && messages.asks[n] === 1 && element("span.tag", "question"),
    !hasText && !isSpoken(n) && element("span.tag", "event"),
    isUnanswered(n) && !links.gainedReply(n) && element("span.tag.unanswered", "unanswered"),
    report.authors[messages.author[n]][2] && element("span.tag", "bot"),
    parse && parse[0] !== null && element("bdi.tag.intent", intentName(parse[0])),
    ...(parse?.[1] ?? []).map((slot) => element("bdi.tag", slotName(slot))),
  ];
}

/** Says what a message's link is, as in "answers Ana". */
export function linkPhrase(n) {
  const parent = links.parent(n);
  if (parent === NONE) return "starts a thread";
  return `answers ${parent === MISSING ? MISSING_PARENT.toLowerCase() : speakerName(parent)}`;
}

function linkLabel(n) {
  const kind = links.kind(n);
  const starts = links.parent(n) === NONE;
  const chance = percent(messages.probability[n]);
  const label = { native: "reply", sure: chance, doubtful: `${chance} ?`, user: "✓ set" }[kind];
  const meaning = `${LINK_NAMES[kind][0]}${isGuess(kind) ? `, ${chance}` : ""}: ${linkPhrase(n)}`;
  return element(
    `span.link.${kind}`,
    {
      "data-action": "correct",
      role: "img",
      "aria-label": meaning,
      title: `${meaning}. Click to correct.`,
    },
    starts ? `new · ${label}` : label,
  );
}

// The correcting view: one message at a time, beside the chat from which its parent is picked.

import {
  analysedLink,
  candidatesOf,
  everything,
  hasText,
  isGuess,
  isSpoken,
  messages,
  MISSING,
  NONE,
  speakerName,
} from "./chat.js";
import { ifDoubled } from "./clicks.js";
import { corrections, mayAnswer, mayLink } from "./corrections.js";
import { corrected, downloadCorrections } from "./download.js";
import { byId, element, refill } from "./elements.js";
import { followCorrections } from "./facts.js";
import { links } from "./links.js";
import { hourOf, linkPhrase, MISSING_PARENT, reader } from "./messages.js";
import { hasWords, searchPatterns } from "./search.js";
import { drawStart, drawText, trimmed } from "./text.js";
import { number, percent, plural } from "./wording.js";

export const corrector = Object.seal({
  /** @type {number[]} The guesses among the chosen messages, the least sure first. */
  queue: [],
  place: -1,
  subject: -1,
  onTurn: () => {},

  /** `onTurn()` follows each move to another message. */
  setUp(onTurn) {
    corrector.onTurn = onTurn;
    const on = (id, action) => byId(id).addEventListener("click", action);
    on("next", () => corrector.step(1));
    on("previous", () => corrector.step(-1));
    on("confirm", () => corrector.pick(links.parent(corrector.subject)));
    on("mark-start", () => corrector.pick(NONE));
    on("undo", corrector.undo);
    on("download", downloadCorrections);
    on("adopt", () => {
      corrections.adopt(corrections.overruled);
      corrector.redraw();
    });
    byId("find").hidden = !hasText;
    byId("find").addEventListener("input", corrector.drawChat);
  },

  /** Starts at `subject`, or else at the least sure guess that is not yet corrected. */
  open(chosen, subject = -1) {
    const guesses = chosen.filter((n) => isSpoken(n) && isGuess(analysedLink(n)));
    corrector.queue = guesses.sort((a, b) => messages.probability[a] - messages.probability[b]);
    const open = corrector.queue.findIndex((n) => !corrections.parents.has(n));
    // After a message chosen by hand, the next is the first that is still open.
    const isByHand = subject >= 0 && subject !== corrector.queue[open];
    corrector.place = Math.max(0, open) - Number(isByHand);
    corrector.show(subject >= 0 ? subject : (corrector.queue[corrector.place] ?? -1));
  },

  step(by) {
    const place = corrector.place + by;
    if (place < 0 || place >= corrector.queue.length) return;
    corrector.place = place;
    corrector.turnTo(corrector.queue[place]);
  },

  turnTo(n) {
    corrector.show(n);
    corrector.onTurn();
  },

  show(n) {
    corrector.subject = n;
    byId("find").value = "";
    corrector.drawPanel();
    corrector.drawChat();
  },

  pick(parent) {
    const { subject } = corrector;
    if (subject < 0) return;
    if (!mayLink(subject, parent)) {
      byId("outcome").textContent =
        "A message can only answer an earlier, spoken one. Pick one above it.";
      return;
    }
    corrections.set(subject, parent);
    corrector.redraw();
    if (byId("find").value) corrector.turnTo(subject);
  },

  /** Picks a message by a click on its words, unless that is half of a double click on them. */
  pickByWords(n) {
    const before = corrections.parents;
    corrector.pick(n);
    ifDoubled(() => {
      if (corrections.parents === before) return;
      corrections.save(before);
      followCorrections();
      corrector.drawPanel();
      reader.refreshKeepingSelection(n);
      byId("outcome").textContent = "A double click selects a word. Click once to pick a message.";
    });
  },

  /** Shows a change to the corrections. */
  redraw() {
    followCorrections();
    corrector.drawPanel();
    reader.list.refresh();
  },

  /** Takes back this message's correction, or else the latest one. */
  undo() {
    const n = corrections.parents.has(corrector.subject)
      ? corrector.subject
      : [...corrections.parents.keys()].at(-1);
    if (n === undefined) return;
    corrections.set(n, undefined);
    followCorrections();
    corrector.turnTo(n);
  },

  drawChat() {
    const { subject } = corrector;
    const patterns = searchPatterns(byId("find").value);
    const isListed = patterns.length
      ? (n) => n === subject || (mayAnswer(subject, n) && hasWords(n, patterns))
      : (n) => isSpoken(n) && messages.channel[n] === messages.channel[subject];
    reader.selected = reader.subject = subject;
    byId("status").textContent = subject < 0 ? "" : "Click what the marked message answers.";
    byId("nothing").textContent = "There are no guesses to check among these messages.";
    reader.show(everything.filter(isListed), patterns, byId("messages").clientHeight * 0.55);
    if (subject >= 0) reader.list.reveal(reader.placeOf[subject]);
  },

  drawPanel() {
    const { subject, queue, place } = corrector;
    const hadFocus = byId("corrector").contains(document.activeElement);
    const left = queue.filter((n) => links.kind(n) === "doubtful").length;
    const position =
      queue[place] === subject ? `Guess ${number(place + 1)} of ${number(queue.length)}` : "";
    refill(
      byId("progress"),
      element("strong", `${plural(left, "doubtful link")} left`),
      element("span.note", position),
    );
    byId("previous").disabled = place <= 0;
    byId("next").disabled = place + 1 >= queue.length;
    byId("undo").disabled = !corrections.parents.size;
    byId("case").hidden = subject < 0;
    if (subject >= 0) {
      const words = hasText && element("div.text", drawText(trimmed(messages.text[subject])));
      refill(byId("subject"), about(subject), words);
      refill(byId("choices"), candidatesOf(subject).map(choice));
      byId("outcome").textContent = outcome(subject);
    }
    const count = corrected().length;
    byId("download").disabled = !count;
    byId("download").textContent = count
      ? `Download ${plural(count, "correction")}`
      : "No corrections yet";
    byId("saved").textContent = corrections.isStored
      ? "Kept in this browser. The download is the whole chat with them, for towhom to analyse or learn from."
      : "This browser cannot keep the corrections. Download them before you leave.";
    const older = corrections.overruled.size;
    byId("adopt").hidden = !older;
    byId("adopt").textContent = `Use ${plural(older, "earlier correction")} in place of the file's`;
    const lostFocus = !byId("corrector").querySelector(":focus:enabled");
    if (hadFocus && lostFocus) byId("messages").focus();
  },
});

const about = (n) =>
  element("span.about", element("bdi.name", speakerName(n)), element("span.note", hourOf(n)));
const excerpt = (n) => [about(n), hasText && drawStart("bdi.words", messages.text[n], 160)];

function choice([parent, probability], rank) {
  const { subject } = corrector;
  const absent = parent === MISSING ? MISSING_PARENT : "Nothing: it starts a thread";
  return element(
    "button.choice",
    { "aria-pressed": parent === links.parent(subject), onclick: () => corrector.pick(parent) },
    element("kbd", String(rank + 1)),
    element("span.what", parent < 0 ? absent : excerpt(parent)),
    element("span.note", isGuess(analysedLink(subject)) ? percent(probability) : "stated"),
  );
}

function outcome(n) {
  if (links.kind(n) !== "user") return "Or click any earlier message in the chat.";
  const stays = messages.staysInThread[n]
    ? " It stays in the thread that the platform states."
    : "";
  return `✓ Set: it ${linkPhrase(n)}.${stays}`;
}

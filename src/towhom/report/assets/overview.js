// The overview: the figures of the messages that pass the filters.

import { LINK_NAMES } from "./arcs.js";
import { barList, card, columnChart, messageList, pairMatrix } from "./charts.js";
import { analysedLink, clock, hasTimes, isUnanswered, messages, names, report } from "./chat.js";
import { corrections } from "./corrections.js";
import { byId, element, refill } from "./elements.js";
import { nothingFound } from "./filters.js";
import { intentName, slotName } from "./messages.js";
import { addUp, momentName, ranked, slotKeys, timeline, waitStep } from "./sums.js";
import { duration, number, plural } from "./wording.js";

const [LISTED, QUOTED] = [10, 7];

/**
 * Where a click on a figure leads.
 * @typedef {object} Views
 * @property {(name: string) => void} open
 * @property {(n: number) => void} openThread
 * @property {(title: string, listed: number[]) => void} list
 */

/** @type {Views} */
let views;

/** @param {number[]} chosen @param {Views} destinations */
export function drawOverview(chosen, destinations) {
  views = destinations;
  const sums = addUp(chosen);
  if (!sums.spoken.length) return refill(byId("overview"), element("p.empty", nothingFound()));
  /** @type {((sums: ReturnType<typeof addUp>) => HTMLElement)[]} */
  const cards = [
    timelineCard,
    unansweredCard,
    waitCard,
    answersCard,
    pairsCard,
    threadsCard,
    linksCard,
  ];
  if (report.parses) cards.push(intentsCard, slotsCard);
  const stale =
    corrections.parents.size > 0 &&
    element(
      "p.notice",
      `These figures are from before your ${plural(corrections.parents.size, "correction")}. ` +
        "Download the corrections and make a report of that file to count them.",
    );
  refill(
    byId("overview"),
    element(
      "div.cards",
      stale,
      tiles(sums),
      cards.map((make) => make(sums)),
    ),
  );
}

/**
 * A click handler that lists those of `among` that pass `test`.
 * @param {(n: number) => unknown} test
 */
const listing =
  (title, among, test = () => true) =>
  () =>
    views.list(title, among.filter(test));
const whenSaid = (n) => (Number.isNaN(clock[n]) ? "" : momentName(clock[n]));

function tiles({ spoken, threads, speakers, questions, unanswered, medianWait }) {
  const tile = (id, value, name, onclick) =>
    element("button.tile", { id, onclick }, element("strong", value), element("span", name));
  const total = (noun, count, onclick) =>
    tile(`total-${noun}s`, number(count), count === 1 ? noun : `${noun}s`, onclick);
  const firsts = (title, keys) => () => {
    const seen = new Set();
    views.list(
      title,
      spoken.filter((n) => !seen.has(keys[n]) && seen.add(keys[n])),
    );
  };
  const share = questions.length
    ? `, ${Math.round((100 * unanswered.length) / questions.length)}%`
    : "";
  return element(
    "div.tiles",
    total("message", spoken.length, () => views.open("chat")),
    total("thread", threads.size, firsts("The first of each thread", messages.thread)),
    total("speaker", speakers.size, firsts("The first of each speaker", messages.speaker)),
    total("question", questions.length, listing("Questions", questions)),
    tile(
      "total-unanswered",
      number(unanswered.length),
      `unanswered${share}`,
      listing("Unanswered", unanswered),
    ),
    tile(
      "median-wait",
      medianWait === undefined ? "–" : duration(medianWait),
      "median first reply",
      listing("Answered questions", questions, (n) => !isUnanswered(n)),
    ),
  );
}

function timelineCard({ spoken }) {
  const { unit, bars } = timeline(spoken);
  const columns = bars.map(({ name, threads, held }) => ({
    name,
    count: threads,
    label: `${name}: ${plural(threads, "new thread")}, ${plural(held.length, "message")}`,
    onclick: listing(name, held),
  }));
  return card(
    "timeline",
    "Threads over time",
    `Threads started per ${unit}.`,
    columnChart(columns),
  );
}

function unansweredCard({ questions, unanswered }) {
  const title = "Questions that nobody answered";
  if (!unanswered.length) {
    return card(
      "unanswered",
      title,
      questions.length ? "Every question got a reply." : "There are no questions.",
    );
  }
  const toRoom = unanswered.filter((n) => !messages.addressees[n].length);
  const latest = (among) => among.toSorted((a, b) => clock[b] - clock[a] || b - a).slice(0, QUOTED);
  const quoted = [...new Set([...latest(toRoom), ...latest(unanswered)])].slice(0, QUOTED);
  const remark = (n) => {
    const to = messages.addressees[n].length ? `to ${names[messages.addressees[n][0]]}` : "";
    return [to, whenSaid(n)].filter(Boolean).join(" · ");
  };
  return card(
    "unanswered",
    title,
    "The latest, with those put to the whole room first.",
    messageList(quoted.map((n) => ({ n, remark: remark(n), onclick: () => views.openThread(n) }))),
    element(
      "div.actions",
      element(
        "button",
        { onclick: listing("Unanswered", unanswered) },
        `See all ${number(unanswered.length)}`,
      ),
      toRoom.length > 0 &&
        toRoom.length < unanswered.length &&
        element(
          "button",
          { onclick: listing("Unanswered, to the room", toRoom) },
          `See the ${number(toRoom.length)} to the room`,
        ),
    ),
  );
}

function waitCard({ questions, waits, medianWait, longWait }) {
  const title = "Time to first reply";
  if (!waits.size)
    return card(
      "waits",
      title,
      hasTimes ? "No answered question has a time." : "The chat has no times.",
    );
  const limits = report.waitSteps.map(duration);
  const steps = [...limits, null].map((limit, step) => {
    const name = !step
      ? `under ${limit}`
      : limit
        ? `${limits[step - 1]} to ${limit}`
        : `${limits[step - 1]} or more`;
    const isInStep = (n) => messages.wait[n] >= 0 && waitStep(n) === step;
    return {
      name,
      count: waits.get(step) ?? 0,
      onclick: listing(`Answered in ${name}`, questions, isInStep),
    };
  });
  const note = `Half of the answered questions waited up to ${duration(medianWait)}, and nine in ten up to ${duration(longWait)}.`;
  return card("waits", title, note, barList(steps));
}

/** A card of the largest counts. `has(n, key)` tells the messages behind one. */
function rankingCard(id, title, note, counts, nameOf, spoken, has) {
  const items = ranked(counts)
    .slice(0, LISTED)
    .map(([key, count]) => ({
      name: nameOf(key),
      count,
      onclick: listing(`${title}: ${nameOf(key)}`, spoken, (n) => has(n, key)),
    }));
  const rest = counts.size > LISTED ? ` The top ${LISTED} of ${number(counts.size)}.` : "";
  return card(id, title, items.length ? note + rest : "None among these messages.", barList(items));
}

function answersCard({ spoken, answers }) {
  const has = (n, person) => messages.answers[n] && messages.speaker[n] === person;
  const note = "Replies to other people's questions.";
  return rankingCard(
    "answers",
    "Who answers most",
    note,
    answers,
    (person) => names[person],
    spoken,
    has,
  );
}

function pairsCard({ spoken, pairs }) {
  const title = "Who talks to whom";
  if (!pairs.size) return card("pairs", title, "Every message is to the whole room.");
  const pick = (from, to) => {
    const isBetween = (n) => messages.speaker[n] === from && messages.addressees[n].includes(to);
    views.list(`${names[from]} to ${names[to]}`, spoken.filter(isBetween));
  };
  const note = "Messages between the busiest pairs. Filter by a person to see theirs.";
  return card("pairs", title, note, pairMatrix(pairs, pick));
}

function threadsCard({ threads }) {
  const items = ranked(threads)
    .slice(0, QUOTED)
    .map(([n, count]) => ({
      n,
      remark: [plural(count, "message"), whenSaid(n)].filter(Boolean).join(" · "),
      onclick: () => views.openThread(n),
    }));
  return card("threads", "Longest threads", "Each by its first message.", messageList(items));
}

function linksCard({ spoken, links: counts }) {
  const note = "Where each message's parent, or its lack of one, comes from.";
  const has = (n, kind) => analysedLink(n) === kind;
  return rankingCard(
    "links",
    "How sure the links are",
    note,
    counts,
    (kind) => LINK_NAMES[kind][0],
    spoken,
    has,
  );
}

function intentsCard({ spoken, intents }) {
  const has = (n, intent) => report.parses?.[n]?.[0] === intent;
  return rankingCard(
    "intents",
    "Intents",
    "What messages ask for.",
    intents,
    intentName,
    spoken,
    has,
  );
}

function slotsCard({ spoken, slots }) {
  const has = (n, key) => slotKeys(n).includes(key);
  const nameOf = (key) => slotName(JSON.parse(key));
  return rankingCard(
    "slots",
    "Slots",
    "The values that messages give.",
    slots,
    nameOf,
    spoken,
    has,
  );
}

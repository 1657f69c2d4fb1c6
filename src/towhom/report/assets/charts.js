// The overview's kinds of chart. Every mark is a button that leads to its messages.

import { hasText, messages, names, speakerName } from "./chat.js";
import { element } from "./elements.js";
import { pairKey, pairOf, ranked } from "./sums.js";
import { drawStart } from "./text.js";
import { number, plural } from "./wording.js";

export function card(id, title, note, ...contents) {
  const heading = element("h2", { id: `${id}-title` }, title);
  const described = { id, "aria-labelledby": heading.id };
  return element("section.card", described, heading, element("p.note", note), ...contents);
}

/** Of a group of buttons, Tab reaches one, and the arrow keys the others. */
function arrowGroup(group) {
  group.dataset.arrows = "";
  group.querySelectorAll("button").forEach((button, k) => (button.tabIndex = k ? -1 : 0));
  return group;
}

/** Each item has a `name`, a `count` and an `onclick`. */
export function barList(items) {
  const most = Math.max(1, ...items.map((item) => item.count));
  const bar = ({ name, count, onclick }) =>
    element(
      "button",
      { onclick, "--share": count / most },
      element("bdi.name", name),
      element("span.meter"),
      element("span.count", number(count)),
    );
  return arrowGroup(element("div.bars", items.map(bar)));
}

/** Each item has a `name`, a `count`, a `label` that says both, and an `onclick`. */
export function columnChart(items) {
  const most = Math.max(1, ...items.map((item) => item.count));
  const column = ({ label, count, onclick }) =>
    element("button", { onclick, title: label, "aria-label": label, "--share": count / most });
  const ticks = new Set([0, items.length > 4 ? items.length >> 1 : 0, items.length - 1]);
  return element(
    "div.columns",
    element(
      "div.scale",
      { "aria-hidden": true },
      element("span", number(most)),
      element("span", "0"),
    ),
    arrowGroup(element("div.plot", items.map(column))),
    element(
      "div.axis",
      { "aria-hidden": true },
      [...ticks].map((k) => element("span", items[k].name)),
    ),
  );
}

/** The people of the busiest pairs, against each other. */
export function pairMatrix(pairs, onPick) {
  const busiest = ranked(pairs);
  const most = innerWidth < 560 ? 6 : 12;
  const chosen = new Set();
  for (const [key] of busiest) {
    const more = pairOf(key).filter((person) => !chosen.has(person));
    if (chosen.size + more.length <= most) more.forEach((person) => chosen.add(person));
    if (chosen.size === most) break;
  }
  const people = [...chosen];
  const cell = (from, to) => {
    const count = pairs.get(pairKey(from, to));
    if (!count) return element(from === to ? "td.self" : "td");
    const label = `${names[from]} to ${names[to]}: ${plural(count, "message")}`;
    const share = Math.sqrt(count / busiest[0][1]);
    const described = { title: label, "aria-label": label, "--share": share };
    const short = count < 1000 ? String(count) : `${(count / 1000).toFixed(count < 9950 ? 1 : 0)}k`;
    return element("td", element("button", described, { onclick: () => onPick(from, to) }, short));
  };
  const header = (scope, person) =>
    element("th", { scope, title: names[person] }, element("bdi", names[person]));
  const table = element(
    "table.matrix",
    element(
      "tr",
      element("td.corner", "from ↓ to →"),
      people.map((to) => header("col", to)),
    ),
    people.map((from) =>
      element(
        "tr",
        header("row", from),
        people.map((to) => cell(from, to)),
      ),
    ),
  );
  return arrowGroup(element("div.scrolls", table));
}

/** Each item has a message `n`, a `remark` and an `onclick`. */
export function messageList(items) {
  const entry = ({ n, remark, onclick }) =>
    element(
      "button",
      { onclick },
      element("span.about", element("bdi.name", speakerName(n)), element("span.note", remark)),
      hasText && drawStart("bdi.words", messages.text[n], 300),
    );
  return arrowGroup(element("div.entries", items.map(entry)));
}

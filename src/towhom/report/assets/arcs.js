// The arcs from replies to their parents, and the legend that explains them.

import { isSpoken, NONE, report } from "./chat.js";
import { drawing, element, refill } from "./elements.js";
import { links } from "./links.js";
import { percent } from "./wording.js";

export const LINK_NAMES = {
  native: ["Stated reply", "the platform records it"],
  sure: ["Guess", `the model is at least ${percent(report.doubtful)} sure`],
  doubtful: ["Doubtful", "a guess that is less sure"],
  user: ["Corrected", "someone set or confirmed it"],
};
const FARTHEST = 60; // rows; longer arcs bulge no further
const MARKS = {
  native: "m-4 -4h8v8h-8z",
  sure: "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0 -7 0",
  doubtful: "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0 -7 0",
  user: "m0 -5.5l5.5 5.5l-5.5 5.5l-5.5 -5.5z",
};

/** A correction is a double line: a wide one, with a narrow one in the page's colour on it. */
function strokes(kind, d, classes = "") {
  const line = drawing("path", { d, class: `arc ${kind} ${classes}` });
  return kind === "user" ? [line, drawing("path", { d, class: "arc core" })] : [line];
}

const mark = (kind, x, y, classes = "") =>
  drawing("path", { d: `M${x} ${y}${MARKS[kind]}`, class: `mark ${kind} ${classes}` });

export function legendItem(kind, isExplained) {
  const [name, meaning] = LINK_NAMES[kind];
  const sample = drawing(
    "svg",
    { width: 32, height: 12, viewBox: "0 0 32 12", "aria-hidden": true },
    strokes(kind, "M1 6H26"),
    mark(kind, 26, 6),
  );
  return element("li", sample, isExplained ? `${name}: ${meaning}` : name);
}

/** From `low` up to `high`, bulging to the left. A long one runs straight in the middle. */
function arcPath(x, low, high, bulge) {
  const bend = Math.min((low - high) / 2, 1.2 * bulge);
  const turn = `A${bulge} ${bend} 0 0 1`;
  return `M${x} ${low}${turn} ${x - bulge} ${low - bend}V${high + bend}${turn} ${x} ${high}`;
}

/** `shown` lists the messages of `list`, and `placeOf` finds one in it. */
export function drawArcs(canvas, list, shown, placeOf, selected) {
  if (!list.rows.length) return refill(canvas);
  const lines = list.rows.map((row) => row.lastChild);
  const levels = lines.map((line) => line.offsetTop + 14);
  const x = lines[0].offsetLeft - 12;
  const beyond = list.block.offsetHeight + 200;
  const level = (index) => (index < list.first ? -200 : (levels[index - list.first] ?? beyond));
  const arcs = [];
  const marks = [];
  for (let index = list.first; index < Math.min(shown.length, list.end + FARTHEST); index++) {
    const n = shown[index];
    if (!isSpoken(n)) continue;
    const [kind, parent] = [links.kind(n), links.parent(n)];
    const classes = links.colour(n);
    const target = parent < 0 ? -1 : placeOf[parent];
    if (index < list.end) marks.push(mark(kind, x, level(index), classes));
    if (target >= 0 && target < list.end) {
      const reach = Math.log(Math.min(index - target, FARTHEST)) / Math.log(FARTHEST);
      const bulge = Math.round(x * (0.14 + 0.8 * reach));
      const d = arcPath(x, level(index), level(target), bulge);
      if (n === selected) arcs.push(drawing("path", { d, class: `arc halo ${classes}` }));
      arcs.push(...strokes(kind, d, classes));
    } else if (parent !== NONE && index < list.end) {
      // Its parent is filtered out or missing: a stub that points up.
      arcs.push(...strokes(kind, `M${x} ${level(index)}q-9 0 -9 -13`, classes));
    }
  }
  refill(canvas, arcs, marks);
}

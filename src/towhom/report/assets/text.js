// A message's text: its code, the direction of each line, and what a search found in it.

import { element } from "./elements.js";
import { cut, oneLine, printable } from "./wording.js";

const [SHORT_TEXT, SHORT_LINES] = [600, 8];
const AROUND = 80; // characters on either side of a match
const MOST_HIGHLIGHTS = 200;

const FENCE = "```";
const FENCED = /(```[^]*?(?:```|$))/;
const INDENTED = /^(?:\t|[ \xa0]{2})[^\S\n]*(?![-*•>] |\d+[.)] )\S/m;
/** Code, links and mentions, which keep their own direction inside a line. */
const SET_APART = /(```.+?```|`[^`\n]+`|https?:\/\/\S+|(?<![\p{L}\p{N}])@[\p{L}\p{M}\p{N}_]+)/u;
const RIGHT_TO_LEFT =
  /(?=\p{L})[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

/** The direction of a line's own words, without the names before them. Undefined if it has none. */
function directionOf(line) {
  const own = line
    .slice(0, SHORT_TEXT)
    .split(SET_APART)
    .filter((_, k) => k % 2 === 0);
  const words = own
    .join(" ")
    .replace(/^\S+: (?=.*\p{L})/u, "")
    .match(/\p{L}[\p{L}\p{M}]*/gu);
  if (!words) return undefined;
  const leftward = words.filter((word) => RIGHT_TO_LEFT.test(word));
  return leftward[0] === words[0] || 2 * leftward.length >= words.length ? "rtl" : "ltr";
}

/** @returns {[kind: string, text: string][]} Runs of lines that are "code", "ltr" or "rtl". */
function runsOf(text) {
  const runs = [];
  let prose = "";
  const add = (kind, lines) => {
    if (runs.at(-1)?.[0] === kind) runs.at(-1)[1] += `\n${lines}`;
    else runs.push([kind, lines]);
  };
  const addProse = () => {
    for (const paragraph of prose ? prose.split(/\n(?=[^\S\n]*\n)/) : []) {
      const isCode = INDENTED.test(paragraph);
      for (const line of paragraph.split("\n")) {
        const before = runs.at(-1)?.[0] === "rtl" ? "rtl" : "ltr";
        const direction = directionOf(line) ?? (isCode ? "ltr" : before);
        add(isCode && direction === "ltr" ? "code" : direction, line);
      }
    }
    prose = "";
  };
  text.split(FENCED).forEach((piece, k) => {
    if (k % 2 && piece.includes("\n")) {
      prose = prose.replace(/\n$/, "");
      addProse();
      add("code", piece);
    } else prose += runs.length && !prose ? piece.replace(/^\n/, "") : piece;
  });
  addProse();
  return runs;
}

function highlighted(words, patterns) {
  if (!patterns.length) return [words];
  const pieces = words.split(new RegExp(`(${patterns.map((p) => p.source).join("|")})`, "iu"));
  const rest = pieces.splice(2 * MOST_HIGHLIGHTS).join("");
  return [...pieces.map((piece, k) => (k % 2 ? element("mark", piece) : piece)), rest];
}

function inline(words, patterns) {
  return words.split(SET_APART).flatMap((piece, k) => {
    const marked = highlighted(piece, patterns);
    if (k % 2 === 0) return marked;
    return piece.startsWith("`") ? element("code", { dir: "ltr" }, marked) : element("bdi", marked);
  });
}

/** The elements that show a text. */
export function drawText(text, patterns = []) {
  return runsOf(printable(text)).map(([kind, lines]) =>
    kind === "code"
      ? element("pre", { dir: "ltr" }, highlighted(lines, patterns))
      : element("div", { dir: kind }, inline(lines, patterns)),
  );
}

/** A text's start, on one line. */
export function drawStart(selector, text, length) {
  const line = oneLine(text, length) || "(no text)";
  return element(selector, { dir: directionOf(line) ?? "ltr" }, inline(line, []));
}

/** Without the blank lines around it, but with the indent of its first line. */
export const trimmed = (text) => text.trimEnd().replace(/^\s*\n|^ (?=\S)/, "");

const headLength = (text) => text.slice(0, SHORT_TEXT).split("\n", SHORT_LINES).join("\n").length;
export const isLong = (text) => text.length > headLength(text);

/** A long text's start or, where that would hide a match, the words around each. */
export function drawShortened(text, patterns) {
  const length = headLength(text);
  const matches = patterns.flatMap((pattern) => {
    const match = pattern.exec(text);
    return match ? [[match.index, match.index + match[0].length]] : [];
  });
  if (matches.every(([, end]) => end <= length)) return drawText(cut(text, length), patterns);
  const spans = [];
  for (const [start, end] of matches.sort(([a], [b]) => a - b)) {
    const from = Math.max(start - AROUND, text.lastIndexOf("\n", start) + 1);
    const to = Math.min(end + AROUND, `${text}\n`.indexOf("\n", end));
    if (from <= spans.at(-1)?.[1]) spans.at(-1)[1] = Math.max(spans.at(-1)[1], to);
    else spans.push([from, to]);
  }
  return spans.flatMap(([from, to]) => {
    const words =
      (from ? "…" : "") + cut(text.slice(from), to - from).replace(/^[\udc00-\udfff]/, "");
    const isCode = text.slice(0, from).split(FENCE).length % 2 === 0;
    if (!isCode) return drawText(words, patterns);
    return element("pre", { dir: "ltr" }, highlighted(printable(words), patterns));
  });
}

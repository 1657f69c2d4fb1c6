// What a search matches: its words and quoted phrases, however their signs were typed.

import { messages } from "./chat.js";

const LOOKALIKES = ["'’‘ʼ`´׳＇", '"“”„«»״＂', "-‐‑"];
const TERMS = /["“”„«]([^"“”»]+)(?:["“”»]|$)|\S+/g;
const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

function signPattern(sign) {
  if (sign === " ") return "\\s+";
  const alike = LOOKALIKES.find((signs) => signs.includes(sign));
  if (alike) return `[${alike}]`;
  const parts = sign.normalize("NFD");
  return parts === sign ? escaped(sign) : `(?:${sign}|${escaped(parts)})`;
}

/** A pattern that finds `words` side by side, in any case. */
export function phrasePattern(words) {
  const signs = [...words.normalize().trim().replace(/\s+/g, " ")];
  return new RegExp(signs.map(signPattern).join(""), "iu");
}

/** A pattern for each word or quoted phrase of a search. */
export function searchPatterns(query) {
  const terms = [...query.matchAll(TERMS)].map(([word, phrase]) => phrase ?? word);
  return terms.filter((term) => term.trim()).map(phrasePattern);
}

export const hasWords = (n, patterns) =>
  patterns.every((pattern) => pattern.test(messages.text[n]));

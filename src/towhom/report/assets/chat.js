// The chat as it was analysed. A message is its place `n` in the lists of `messages`.

import { byId } from "./elements.js";
import { DAY, oneLine } from "./wording.js";

/** In place of a message: none at all, and a stated parent that is not in the chat. */
export const [NONE, MISSING] = [-1, -2];

/** @type {import("./report").Report} */
export const report = JSON.parse(byId("chat").textContent);
byId("chat").remove();

export const { messages } = report;
export const everything = messages.id.map((_, n) => n);
export const isSpoken = (n) => messages.speaker[n] >= 0;
export const isGuess = (kind) => kind === "sure" || kind === "doubtful";
export const analysedLink = (n) => report.linkKinds[messages.link[n]];

/** The seconds from 1970 on the clock that each message states, or NaN. */
export const clock = new Float64Array(everything.length);
messages.time.forEach(
  (time, n) => (clock[n] = time ? Date.parse(`${time.slice(0, 19)}Z`) / 1000 : NaN),
);

const ZONE = /Z$|[+-]\d\d:\d\d$/;

/** The milliseconds from 1970, or NaN. A time without a zone counts as UTC. */
export function momentOf(n) {
  const time = messages.time[n];
  return time ? Date.parse(ZONE.test(time) ? time : `${time}Z`) : NaN;
}

export function zoneOf(n) {
  const zone = messages.time[n]?.match(ZONE)?.[0];
  return zone ? `UTC${zone.replace("Z", "")}` : "zone not stated";
}

/** How an address names a message. Unlike its place, this outlasts a longer export. */
export const messageName = (n) => `${messages.channel[n]}-${messages.id[n]}`;
export const messageCalled = (name) => everything.findIndex((n) => messageName(n) === name);

/** Transcripts and some logs have no dates, and count from 1970. */
export const isDated = (seconds) => seconds >= 365 * DAY;
export const hasTimes = clock.some((seconds) => !Number.isNaN(seconds));
export const hasDates = clock.some(isDated);
export const hasText = messages.text.some(Boolean);

/** Each person's name. Those who share one are numbered. */
export const names = (() => {
  const uses = new Map();
  return report.people.map((given) => {
    const name = oneLine(given, 80) || "(no name)";
    uses.set(name, (uses.get(name) ?? 0) + 1);
    return uses.get(name) > 1 ? `${name} (${uses.get(name)})` : name;
  });
})();

/** Channels that are named by their paths are shown without the folders that all of them share. */
export const channelNames = (() => {
  const paths = report.channels.map((name) => (name ?? "").split("/"));
  let shared = 0;
  while (
    paths.length &&
    paths.every((path) => shared < path.length - 1 && path[shared] === paths[0][shared])
  )
    shared++;
  return paths.map((path) => oneLine(path.slice(shared).join("/")) || "(no channel)");
})();

export function speakerName(n) {
  return isSpoken(n)
    ? names[messages.speaker[n]]
    : oneLine(report.authors[messages.author[n]][0], 80);
}

/**
 * The model's likeliest parents.
 * @returns {[parent: number, probability: number][]}
 */
export function candidatesOf(n) {
  const flat = messages.candidates[n];
  if (!flat.length) return [[messages.parent[n], messages.probability[n]]];
  return Array.from({ length: flat.length / 2 }, (_, k) => [flat[2 * k], flat[2 * k + 1]]);
}

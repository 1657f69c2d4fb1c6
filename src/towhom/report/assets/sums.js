// Adds up the facts of the chosen messages, as figures.py does for all of them.

import { clock, hasDates, isDated, isSpoken, messages, names, report } from "./chat.js";
import { facts, isUnanswered } from "./facts.js";
import { links } from "./links.js";
import {
  dateName,
  DAY,
  HOUR,
  hourName,
  MINUTE,
  monthName,
  number,
  plural,
  yearName,
} from "./wording.js";

const MOST_BARS = 100;

export function countBy(items, keyOf) {
  const counts = new Map();
  for (const item of items) {
    const key = keyOf(item);
    counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  return counts;
}

/** `[key, count]`, the largest first. */
export const ranked = (counts) => [...counts].sort((a, b) => b[1] - a[1]);

export const pairKey = (speaker, addressee) => speaker * names.length + addressee;
export const pairOf = (key) => [Math.floor(key / names.length), key % names.length];
export const waitStep = (n) => report.waitSteps.filter((limit) => limit <= facts.wait[n]).length;
export const slotKeys = (n) => [
  ...new Set(report.parses?.[n]?.[1].map((slot) => JSON.stringify(slot))),
];

export function addUp(chosen) {
  const spoken = chosen.filter(isSpoken);
  const questions = spoken.filter((n) => messages.asks[n]);
  const timed = questions.filter((n) => facts.wait[n] >= 0);
  const waits = Float64Array.from(timed, (n) => facts.wait[n]).sort();
  const parsed = spoken.filter((n) => report.parses?.[n]);
  const pairs = [];
  for (const n of spoken)
    for (const to of facts.addressees[n]) pairs.push(pairKey(messages.speaker[n], to));
  return {
    spoken,
    questions,
    unanswered: questions.filter(isUnanswered),
    threads: countBy(spoken, (n) => links.thread[n]),
    speakers: countBy(spoken, (n) => messages.speaker[n]),
    answers: countBy(
      spoken.filter((n) => facts.answers[n]),
      (n) => messages.speaker[n],
    ),
    pairs: countBy(pairs, (key) => key),
    links: countBy(spoken, links.kind),
    waits: countBy(timed, waitStep),
    medianWait: waits[Math.floor((waits.length - 1) / 2)],
    longWait: waits[Math.floor((9 * waits.length - 1) / 10)],
    intents: countBy(parsed, (n) => report.parses?.[n]?.[0]),
    slots: countBy(parsed.flatMap(slotKeys), (key) => key),
  };
}

// Ways to cut time: `of` numbers the period that a moment is in, and `name` says which that is.

function evenPeriods(unit, seconds, name, offset = 0) {
  return {
    unit,
    of: (time) => Math.floor((time - offset) / seconds),
    name: (k) => name(k * seconds + offset),
  };
}

function calendarPeriods(unit, months, name) {
  const month = (date) => date.getUTCFullYear() * 12 + date.getUTCMonth();
  return {
    unit,
    of: (time) => Math.floor(month(new Date(time * 1000)) / months),
    name: (k) => name(new Date(0).setUTCFullYear(0, k * months) / 1000),
  };
}

export const momentName = (time) => (isDated(time) ? `${dateName(time)}, ` : "") + hourName(time);
const PERIODS = [
  evenPeriods("minute", MINUTE, momentName),
  evenPeriods("10 minutes", 10 * MINUTE, momentName),
  evenPeriods("hour", HOUR, momentName),
  evenPeriods("day", DAY, dateName),
  evenPeriods("week", 7 * DAY, (time) => `Week of ${dateName(time)}`, 4 * DAY), // from a Monday
  calendarPeriods("month", 1, monthName),
  calendarPeriods("year", 12, yearName),
  calendarPeriods("century", 1200, yearName),
];

const STRETCHES = [5, 10, 50, 100, 500, 1000, 5000].map((size) =>
  evenPeriods(plural(size, "message"), size, (n) => `From message ${number(n + 1)}`),
);
const isTimed = (n) => (hasDates ? isDated(clock[n]) : !Number.isNaN(clock[n]));

/** A period's name, and a test for its messages. */
export function periodCalled(unit, key) {
  const periods = [...PERIODS, ...STRETCHES].filter((periods) => periods.unit === unit)[0];
  const isInIt = (moment) => periods.of(moment) === Number(key);
  const has = STRETCHES.includes(periods) ? isInIt : (n) => isTimed(n) && isInIt(clock[n]);
  return /** @type {[string, (n: number) => boolean]} */ ([periods.name(Number(key)), has]);
}

/** The finest periods that fit a chart. Without times, stretches of the chat take their place. */
export function timeline(spoken) {
  const timed = spoken.filter(isTimed);
  const placed = timed.length ? timed : spoken;
  const moment = timed.length ? (n) => clock[n] : (n) => n;
  const start = placed.reduce((least, n) => Math.min(least, moment(n)), Infinity);
  const end = placed.reduce((most, n) => Math.max(most, moment(n)), -Infinity);
  const choices = timed.length ? PERIODS : STRETCHES;
  const fitting = choices.find(({ of }) => of(end) - of(start) < MOST_BARS);
  const periods = fitting ?? choices[choices.length - 1];
  const first = periods.of(start);
  const bars = Array.from({ length: periods.of(end) - first + 1 }, (_, k) => ({
    key: first + k,
    name: periods.name(first + k),
    held: 0,
    threads: 0,
  }));
  for (const n of placed) {
    const bar = bars[periods.of(moment(n)) - first];
    bar.held++;
    bar.threads += facts.opens[n];
  }
  return { unit: periods.unit, bars };
}

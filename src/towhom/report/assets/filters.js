// The search box and the filters beside it. They choose the messages for every view.

import {
  channelNames,
  clock,
  everything,
  hasDates,
  hasText,
  isSpoken,
  messages,
  names,
} from "./chat.js";
import { byId, element, refill } from "./elements.js";
import { facts, isUnanswered } from "./facts.js";
import { links } from "./links.js";
import { hasWords, phrasePattern, searchPatterns } from "./search.js";
import { countBy, ranked } from "./sums.js";
import { DAY } from "./wording.js";

const SUGGESTIONS = 30;
const UNSET = { search: "", person: "", channel: "", kind: "all", since: "", until: "" };
const control = (id) => /** @type {HTMLInputElement} */ (byId(id));
const KINDS = {
  all: isSpoken,
  events: () => true,
  questions: (n) => messages.asks[n] === 1,
  unanswered: isUnanswered,
  doubtful: (n) => links.kind(n) === "doubtful",
  corrected: (n) => links.kind(n) === "user",
};

/** The person of that name or else all whose name holds it. */
function peopleCalled(name) {
  const pattern = phrasePattern(name);
  const near = [...names.keys()].filter((person) => pattern.test(names[person]));
  const exact = near.filter((person) => names[person].length === name.length);
  const same = exact.filter((person) => names[person] === name);
  return [same, exact, near].find((people) => people.length) ?? [];
}

export const filters = Object.seal({
  /** @type {RegExp[]} */
  patterns: [],
  /** @type {[name: string, messages: number][] | null} Counted when it is first needed. */
  busiest: null,
  areSet: false,

  setUp(onChange) {
    if (channelNames.length > 1) {
      channelNames.forEach((name, value) =>
        byId("channel").append(element("option", { value }, name)),
      );
    } else byId("channel").hidden = true;
    for (const label of document.querySelectorAll(".date"))
      label.toggleAttribute("hidden", !hasDates);
    byId("search").hidden = !hasText;
    if (everything.every(isSpoken)) byId("kind").querySelector("[value=events]")?.remove();

    const form = byId("filters");
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("input", ({ target }) => onChange(/** @type {Element} */ (target).id));
    byId("clear").addEventListener("click", () => {
      form.reset();
      onChange("clear");
      byId(hasText ? "search" : "person").focus();
    });
    for (const type of ["focus", "input"]) byId("person").addEventListener(type, filters.suggest);
    byId("more-filters").addEventListener("click", () => {
      byId("more-filters").ariaExpanded = String(form.classList.toggle("open"));
    });
  },

  /** The id and the value of each filter that is set. */
  values: () =>
    Object.keys(UNSET)
      .map((id) => [id, control(id).value])
      .filter(([id, value]) => value !== UNSET[id]),

  /** @param {URLSearchParams} values */
  set(values) {
    for (const [id, unset] of Object.entries(UNSET)) {
      control(id).value = values.get(id) ?? unset;
      control(id).value ||= unset; // a menu has no such choice
    }
  },

  suggest() {
    const pattern = phrasePattern(byId("person").value);
    filters.busiest ??= ranked(
      countBy(everything.filter(isSpoken), (n) => names[messages.speaker[n]]),
    );
    const found = filters.busiest.filter(([name]) => pattern.test(name));
    refill(
      byId("people"),
      found.slice(0, SUGGESTIONS).map(([value]) => element("option", { value })),
    );
  },

  /** The messages that pass. */
  apply() {
    const person = byId("person").value.trim();
    const [channel, kind] = [byId("channel").value, byId("kind").value];
    const [since, until] = [byId("since"), byId("until")].map((day) => day.valueAsNumber / 1000);
    const tests = [KINDS[kind]];
    if (channel) tests.push((n) => messages.channel[n] === Number(channel));
    if (!Number.isNaN(since)) tests.push((n) => clock[n] >= since);
    if (!Number.isNaN(until)) tests.push((n) => clock[n] < until + DAY);
    if (person) {
      const people = new Set(peopleCalled(person));
      tests.push(
        (n) => people.has(messages.speaker[n]) || facts.addressees[n].some((to) => people.has(to)),
      );
    }
    const count = tests.length - Number(kind === "all");
    byId("more-filters").textContent = count ? `Filters (${count})` : "Filters";

    filters.patterns = searchPatterns(byId("search").value);
    if (filters.patterns.length) tests.push((n) => hasWords(n, filters.patterns));
    filters.areSet = count + filters.patterns.length > 0;
    byId("clear").disabled = !filters.areSet;
    return tests.reduce((passed, test) => passed.filter(test), everything);
  },
});

export const nothingFound = () =>
  filters.areSet ? "No message passes these filters." : "There are no messages.";

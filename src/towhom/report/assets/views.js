// What the page shows, and the way back from there.

import { readAddress, writeAddress } from "./address.js";
import { everything, hasText, isSpoken, messageName, messages } from "./chat.js";
import { corrector } from "./correcting.js";
import { buttonsIn, byId, element, refill } from "./elements.js";
import { facts } from "./facts.js";
import { filters, nothingFound } from "./filters.js";
import { links } from "./links.js";
import { listing } from "./listings.js";
import { reader } from "./messages.js";
import { drawOverview, overview } from "./overview.js";
import { plural } from "./wording.js";

/**
 * @typedef {import("./page").View} View
 * @typedef {import("./page").Place} Place
 */

const PAUSE_MS = 250;
let pause = 0;
/** The filter that made the latest entry of the history. More typing there makes no other. */
let typedIn = "";

export const views = Object.seal({
  /** @type {View} */
  current: { name: "chat" },
  /** @type {[View, Place][]} The views that Back returns to, each with the place that was left. */
  trail: [],

  /** @returns {Place} */
  place() {
    const { list, shown, selected } = reader;
    const first = byId("reader").hidden ? -1 : list.firstSeen;
    return {
      selected,
      top: first in shown ? [shown[first], list.offsetOf(first)] : undefined,
      scrolled: byId("overview").scrollTop,
      focused: buttonsIn("overview").findIndex((button) => button === document.activeElement),
      lengths: { ...overview.lengths },
    };
  },

  /** Stores the view and the place, in the present entry of the history or in a new one. */
  remember(isNew = false) {
    clearTimeout(pause);
    if (views.current.name === "correct") views.current.subject = corrector.subject;
    writeAddress(views.current, { trail: views.trail, place: views.place() }, isNew);
  },

  rememberSoon() {
    clearTimeout(pause);
    pause = setTimeout(views.remember, PAUSE_MS);
  },

  /** Shows what the address names: at the start, and after the browser's Back or Forward. */
  followAddress() {
    clearTimeout(pause);
    const { view, memory } = readAddress();
    [views.trail, typedIn] = [memory?.trail ?? [], ""];
    reader.selected = view.thread ?? -1;
    if (memory) views.restore(view, memory.place);
    else views.enter(view);
  },

  /** Makes a move, as a new entry of the history. */
  move(action) {
    views.remember();
    action();
    typedIn = "";
    views.remember(true);
  },

  open: (name) =>
    views.move(() => {
      views.trail = [];
      views.enter({ name });
    }),

  openThread: (n) => views.descend({ name: "chat", thread: n }, n),
  list: (...list) => views.descend({ name: "chat", list }, -1),
  correct: (n) => views.descend({ name: "correct", subject: n }, n),

  descend: (view, selected) =>
    views.move(() => {
      const { offset } = reader;
      views.trail.push([views.current, views.place()]);
      reader.selected = selected;
      views.enter(view, offset);
      byId("messages").focus();
    }),

  back() {
    if (byId("back").hidden) return;
    views.move(() => {
      const [view, place] = views.trail.pop() ?? [{ name: "chat" }, null];
      if (place) views.restore(view, place);
      else views.enter(view);
      if (view.name !== "overview") byId("messages").focus();
      else if (!byId("overview").contains(document.activeElement)) byId("overview").focus();
    });
  },

  /** @param {View} view @param {Place} place */
  restore(view, { selected, top, scrolled, focused, lengths }) {
    reader.selected = selected;
    overview.lengths = { ...lengths };
    views.enter(view);
    if (view.name === "overview") {
      byId("overview").scrollTop = scrolled;
      buttonsIn("overview")[focused]?.focus({ preventScroll: true });
    } else if (view.name === "chat" && top && reader.placeOf[top[0]] >= 0)
      reader.list.show(reader.shown.length, reader.placeOf[top[0]], top[1]);
  },

  /** Goes to a message: in this list if it is there, and else in its thread. */
  goTo(n) {
    if (reader.placeOf[n] >= 0) reader.select(n);
    else if (n >= 0 && views.current.name === "chat") views.openThread(n);
  },

  /** Narrows what is shown, after a change to the filter with this id. */
  refilter(id) {
    const { name, thread, list } = views.current;
    if (filters.values().length) reader.selected = -1;
    if (thread === undefined) views.enter({ name, list });
    else views.enter({ name, list: ["thread", messageName(thread)] });
    views.remember(id !== typedIn);
    typedIn = id;
  },

  /** @param {View} view @param {number} [offset] Of the selected message, from the screen's top. */
  enter(view, offset) {
    const chosen = filters.apply();
    const { name, thread, list } = (views.current = view);
    for (const tab of buttonsIn("tabs")) {
      tab.ariaSelected = String(tab.dataset.view === name);
      tab.tabIndex = tab.dataset.view === name ? 0 : -1;
    }
    byId("main").setAttribute("aria-labelledby", `tab-${name}`);
    byId("reader").hidden = name === "overview";
    byId("overview").hidden = name !== "overview";
    byId("corrector").hidden = name !== "correct";
    byId("back").hidden = !views.trail.length && thread === undefined && !list;
    reader.subject = -1;
    if (name === "overview") drawOverview(chosen, views);
    else if (name === "correct") corrector.open(chosen, view.subject);
    else drawChat(view, chosen, offset);
  },

  /** Shows corrections that were made elsewhere. */
  redraw() {
    if (views.current.name === "correct") corrector.redraw();
    else views.restore(views.current, views.place());
  },

  /** A click on a message, or Enter. */
  activate(n, isOnWords = false) {
    if (views.current.name === "correct") {
      if (n === corrector.subject) return;
      // A search result is picked for good, since the chat then takes the results' place.
      if (isOnWords && !byId("find").value) corrector.pickByWords(n);
      else corrector.pick(n);
    } else if (views.current.thread === undefined) views.openThread(n);
  },

  /** Corrects this message next. */
  turnTo(n) {
    if (!isSpoken(n)) return;
    if (views.current.name === "correct") corrector.turnTo(n);
    else views.correct(n);
  },
});

/** @param {View} view */
function drawChat({ thread, list }, chosen, offset) {
  const whole = thread !== undefined && {
    title: filters.areSet ? "One whole thread" : "One thread",
    listed: everything.filter((n) => links.thread[n] === links.thread[thread]),
  };
  const part = whole || (list && listing(list, chosen.filter(isSpoken)));
  const shown = part?.listed ?? chosen;
  const spoken = shown.filter(isSpoken);
  const distinct = (keys) => new Set(spoken.map((n) => keys[n])).size;
  const counts = [plural(spoken.length, "message")];
  if (whole || list?.[0] === "thread") counts.push(plural(distinct(messages.speaker), "speaker"));
  else if (list?.[0] === "period")
    counts.push(plural(spoken.filter((n) => facts.opens[n]).length, "new thread"));
  else counts.push(plural(distinct(links.thread), "thread"));
  if (!hasText && spoken.length) counts.push("no text");
  refill(byId("status"), part && [element("bdi", part.title), " · "], counts.join(" · "));
  byId("nothing").textContent = nothingFound();
  reader.show(shown, filters.patterns, offset);
}

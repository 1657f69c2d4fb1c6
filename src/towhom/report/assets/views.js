// What the page shows, and the way back from there.

import { everything, hasText, isSpoken, messages } from "./chat.js";
import { corrector } from "./correcting.js";
import { buttonsIn, byId, element, refill } from "./elements.js";
import { filters, nothingFound } from "./filters.js";
import { links } from "./links.js";
import { reader } from "./messages.js";
import { drawOverview } from "./overview.js";
import { plural } from "./wording.js";

/**
 * @typedef {object} View
 * @property {string} name A tab's name.
 * @property {number} [thread] A message whose thread the chat shows alone.
 * @property {number[]} [listed] A figure's messages, which the chat shows under `title`.
 * @property {string} [title]
 * @property {number} [subject] The message to correct first.
 *
 * @typedef {{selected: number, offset?: number, scrolled: number, focused: number}} Place
 */

export const views = Object.seal({
  /** @type {View} */
  current: { name: "chat" },
  /** @type {[View, Place][]} The views that Back returns to, each with the place that was left. */
  trail: [],
  /** @type {number[]} */
  chosen: [],

  open(name, more = {}) {
    views.trail = [];
    views.enter({ name, ...more });
  },

  openThread: (n) => views.descend({ name: "chat", thread: n }, n),
  list: (title, listed) => views.descend({ name: "chat", title, listed }, -1),
  correct: (n) => views.descend({ name: "correct", subject: n }, n),

  descend(view, selected) {
    const place = {
      selected: reader.selected,
      offset: reader.offset,
      scrolled: byId("overview").scrollTop,
      focused: buttonsIn("overview").findIndex((button) => button === document.activeElement),
    };
    views.trail.push([views.current, place]);
    reader.selected = selected;
    views.enter(view, place.offset);
    byId("messages").focus();
  },

  back() {
    const last = views.trail.pop();
    if (!last) return;
    const [view, { selected, offset, scrolled, focused }] = last;
    reader.selected = selected;
    views.enter(view, offset);
    if (view.name !== "overview") return byId("messages").focus();
    byId("overview").scrollTop = scrolled;
    (buttonsIn("overview")[focused] ?? byId("overview")).focus({
      preventScroll: true,
    });
  },

  /** Goes to a message: in this list if it is there, and else in its thread. */
  goTo(n) {
    if (reader.placeOf[n] >= 0) reader.select(n);
    else if (n >= 0 && views.current.name === "chat") views.openThread(n);
  },

  refilter() {
    views.chosen = filters.apply();
    if (filters.areSet) reader.selected = -1;
    views.open(views.current.name);
  },

  enter(view, offset) {
    if (views.current.name === "correct") views.chosen = filters.apply(); // some go by the links
    const { name } = (views.current = view);
    for (const tab of buttonsIn("tabs")) {
      tab.ariaSelected = String(tab.dataset.view === name);
      tab.tabIndex = tab.dataset.view === name ? 0 : -1;
    }
    byId("main").setAttribute("aria-labelledby", `tab-${name}`);
    byId("reader").hidden = name === "overview";
    byId("overview").hidden = name !== "overview";
    byId("corrector").hidden = name !== "correct";
    byId("back").hidden = !views.trail.length;
    reader.subject = -1;
    if (name === "overview") drawOverview(views.chosen, views);
    else if (name === "correct") corrector.open(views.chosen, view.subject);
    else views.drawChat(view, offset);
  },

  drawChat({ thread, title, listed }, offset) {
    let shown = listed ?? views.chosen;
    if (thread !== undefined) {
      shown = everything.filter((n) => links.thread[n] === links.thread[thread]);
      title = "One thread";
    }
    const spoken = shown.filter(isSpoken);
    const distinct = (keys) => new Set(spoken.map((n) => keys[n])).size;
    const counts = [
      plural(spoken.length, "message"),
      thread === undefined
        ? plural(distinct(links.thread), "thread")
        : plural(distinct(messages.speaker), "speaker"),
    ];
    if (!hasText && spoken.length) counts.push("no text");
    refill(byId("status"), title && [element("bdi", title), " · "], counts.join(" · "));
    byId("nothing").textContent = nothingFound();
    reader.show(shown, filters.patterns, offset);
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

// The keyboard. The help in page.html lists these keys.

import { everything, hasText } from "./chat.js";
import { buttonsIn, byId } from "./elements.js";
import { links } from "./links.js";
import { reader } from "./messages.js";
import { views } from "./views.js";

const press = (id) => () => byId(id).click();
const withSelected = (action) => () =>
  reader.placeOf[reader.selected] >= 0 && action(reader.selected);

function focusView(name) {
  views.open(name);
  byId(name === "overview" ? "overview" : "messages").focus();
}

function stepMessages(rows) {
  if (byId("reader").hidden) return;
  byId("messages").focus();
  reader.step(rows);
}

const KEYS = {
  "/": () => byId(hasText ? "search" : "person").focus(),
  "?": press("open-help"),
  t: press("theme"),
  g: () => focusView("chat"),
  o: () => focusView("overview"),
  c() {
    const isSelected = !byId("reader").hidden && reader.placeOf[reader.selected] >= 0;
    if (isSelected) views.turnTo(reader.selected);
    else focusView("correct");
  },
  j: () => stepMessages(1),
  k: () => stepMessages(-1),
  Escape: views.back,
};

const LIST_KEYS = {
  ArrowDown: KEYS.j,
  ArrowUp: KEYS.k,
  PageDown: () => reader.turnPage(1),
  PageUp: () => reader.turnPage(-1),
  Home: () => stepMessages(-Infinity),
  End: () => stepMessages(Infinity),
  ArrowLeft: withSelected((n) => views.goTo(links.parent(n))),
  ArrowRight: withSelected((n) =>
    views.goTo(everything.findIndex((reply) => links.parent(reply) === n)),
  ),
  Enter: withSelected(views.activate),
  x: withSelected(reader.toggleLength),
};

const CORRECTING_KEYS = {
  y: press("confirm"),
  s: press("mark-start"),
  u: press("undo"),
  n: press("next"),
  p: press("previous"),
  d: press("download"),
  ...Object.fromEntries(
    [1, 2, 3].map((key) => [key, () => buttonsIn("choices")[key - 1]?.click()]),
  ),
};

/** In a group of buttons, the arrows move from one to the next. */
function arrowAction({ target, key }) {
  const group = target.closest("[data-arrows]");
  const by = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[key];
  if (!group || !by) return undefined;
  return () => {
    const buttons = [...group.querySelectorAll("button")];
    const next = buttons.at((buttons.indexOf(target) + by) % buttons.length);
    for (const button of buttons) button.tabIndex = button === next ? 0 : -1;
    next.focus();
    if (group.id === "tabs") next.click();
  };
}

function actionFor(event) {
  const { target, key } = event;
  if (target.matches("input, select")) {
    const leaves =
      target.type === "search" && (key === "Enter" || (key === "Escape" && !target.value));
    return leaves ? () => byId(byId("reader").hidden ? "overview" : "messages").focus() : undefined;
  }
  const isInList = !byId("reader").hidden && (target.id === "messages" || target === document.body);
  return (
    arrowAction(event) ??
    (isInList ? LIST_KEYS[key] : undefined) ??
    (views.current.name === "correct" ? CORRECTING_KEYS[key] : undefined) ??
    KEYS[key]
  );
}

export function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || byId("help").open)
    return;
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
}

// Keeps the view and the filters in the address, and the reader's place in the browser's history.

import { messageCalled, messageName, report } from "./chat.js";
import { filters } from "./filters.js";

const TABS = ["chat", "overview", "correct"];

/** @param {import("./page").View} view */
function addressOf({ name, thread, list = [], subject }) {
  const fields = new URLSearchParams(name === "chat" ? {} : { view: name });
  for (const [key, n = -1] of Object.entries({ thread, subject }))
    if (n >= 0) fields.set(key, messageName(n));
  for (const part of list) fields.append("list", part);
  for (const [id, value] of filters.values()) fields.set(id, value);
  return location.href.split("#")[0] + (fields.size ? `#${fields}` : "");
}

/** Writes the view as a new entry of the history, or over the present one. */
export function writeAddress(view, memory, isNew) {
  const [address, state] = [addressOf(view), { fingerprint: report.fingerprint, memory }];
  try {
    if (isNew && address !== location.href) history.pushState(state, "", address);
    else history.replaceState(state, "", address);
  } catch {
    // Some previews have no history, and browsers limit how often it changes.
  }
}

/** Sets the filters from the address. Gives its view, and what was remembered with it. */
export function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  filters.set(fields);
  const message = (key) => {
    const n = fields.has(key) ? messageCalled(fields.get(key)) : -1;
    return n < 0 ? undefined : n;
  };
  const view = {
    name: TABS.find((name) => name === fields.get("view")) ?? "chat",
    thread: message("thread"),
    list: fields.has("list") ? fields.getAll("list") : undefined,
    subject: message("subject"),
  };
  const isOurs = history.state?.fingerprint === report.fingerprint;
  return { view, memory: isOurs ? history.state.memory : undefined };
}

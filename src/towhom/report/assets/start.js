// Connects the parts, and shows the chat.

import { hasText, hasTimes, report } from "./chat.js";
import { guardClicks } from "./clicks.js";
import { corrector } from "./correcting.js";
import { corrections } from "./corrections.js";
import { buttonsIn, byId } from "./elements.js";
import { followCorrections } from "./facts.js";
import { filters } from "./filters.js";
import { onKey } from "./keys.js";
import { links } from "./links.js";
import { reader } from "./messages.js";
import { storage } from "./storage.js";
import { views } from "./views.js";
import { oneLine } from "./wording.js";

function onMessageClick({ target }) {
  const row = target.closest(".row");
  if (!row || getSelection()?.isCollapsed === false) return; // a drag selects text, to copy it
  const n = Number(row.dataset.n);
  const action = target.closest("[data-action]")?.dataset.action;
  reader.select(n);
  if (action === "length") reader.toggleLength(n);
  else if (action === "parent") views.goTo(links.parent(n));
  else if (action === "correct") views.turnTo(n);
  else views.activate(n, !target.matches(".row, .line, .body"));
}

function setTheme(theme) {
  if (theme === "light" || theme === "dark") document.documentElement.dataset.theme = theme;
}

function switchTheme() {
  const theme =
    getComputedStyle(document.documentElement).colorScheme === "dark" ? "light" : "dark";
  setTheme(theme);
  storage.write("theme", theme);
}

/** Another tab with the same report has made a correction, which this one must not write over. */
function onStorage({ key }) {
  if (!key?.includes(report.fingerprint)) return;
  corrections.load();
  followCorrections();
  views.redraw();
}

setTheme(storage.read("theme"));
document.title = byId("title").textContent = oneLine(report.title);
document.body.classList.toggle("untimed", !hasTimes);
document.body.classList.toggle("textless", !hasText);
corrections.load();
followCorrections();
guardClicks();
reader.setUp();
corrector.setUp(() => views.remember());
filters.setUp(views.refilter);

for (const tab of buttonsIn("tabs"))
  tab.addEventListener("click", () => views.open(tab.dataset.view));
byId("messages").addEventListener("click", onMessageClick);
byId("back").addEventListener("click", views.back);
byId("theme").addEventListener("click", switchTheme);
byId("open-help").addEventListener("click", () => byId("help").showModal());
addEventListener("keydown", onKey);
addEventListener("storage", onStorage);
addEventListener("popstate", views.followAddress);
addEventListener("beforeunload", () => views.remember());
for (const type of ["scroll", "click", "keydown"])
  addEventListener(type, views.rememberSoon, { capture: true, passive: true });

views.followAddress();

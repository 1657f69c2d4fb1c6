// The correcting view: one message at a time, beside the chat from which its parent is picked.

const corrector = {
  /** The guesses among the chosen messages, the least sure first. */
  queue: [],
  place: -1,
  subject: -1,

  setUp() {
    const on = (id, action) => byId(id).addEventListener("click", action);
    on("next", () => corrector.step(1));
    on("previous", () => corrector.step(-1));
    on("confirm", () => corrector.pick(links.parent(corrector.subject)));
    on("mark-start", () => corrector.pick(-1));
    on("undo", corrector.undo);
    on("download", downloadCorrections);
    byId("find").addEventListener("input", corrector.drawChat);
  },

  /** Starts at `subject`, or else at the least sure guess that is not yet corrected. */
  open(chosen, subject = -1) {
    const guesses = chosen.filter((n) => isSpoken(n) && isGuess(analysedLink(n)));
    corrector.queue = guesses.sort((a, b) => messages.probability[a] - messages.probability[b]);
    const open = corrector.queue.findIndex((n) => !links.corrections.has(n));
    // After a message chosen by hand, the next is the first that is still open.
    corrector.place = Math.max(0, open) - (subject >= 0 && subject !== corrector.queue[open]);
    corrector.turnTo(subject >= 0 ? subject : (corrector.queue[corrector.place] ?? -1));
  },

  step(by) {
    const place = corrector.place + by;
    if (place < 0 || place >= corrector.queue.length) return;
    corrector.place = place;
    corrector.turnTo(corrector.queue[place]);
  },

  turnTo(n) {
    corrector.subject = n;
    byId("find").value = "";
    corrector.drawPanel();
    corrector.drawChat();
  },

  pick(parent) {
    const { subject } = corrector;
    if (subject < 0) return;
    if (!links.allows(subject, parent)) {
      byId("outcome").textContent =
        "A message can only answer an earlier, spoken one. Pick one above it.";
      return;
    }
    links.correct(subject, parent);
    corrector.drawPanel();
    if (byId("find").value) corrector.turnTo(subject);
    else reader.list.refresh();
  },

  /** Takes back this message's correction, or else the latest one. */
  undo() {
    const n = links.corrections.has(corrector.subject)
      ? corrector.subject
      : [...links.corrections.keys()].at(-1);
    if (n === undefined) return;
    links.correct(n, undefined);
    corrector.turnTo(n);
  },

  drawChat() {
    const { subject } = corrector;
    const patterns = searchPatterns(byId("find").value);
    const isListed = patterns.length
      ? (n) => n === subject || (links.mayAnswer(subject, n) && hasWords(n, patterns))
      : (n) => isSpoken(n) && messages.channel[n] === messages.channel[subject];
    reader.selected = reader.subject = subject;
    byId("status").textContent = subject < 0 ? "" : "Click what the marked message answers.";
    byId("nothing").textContent = "There are no guesses to check among these messages.";
    reader.show(everything.filter(isListed), patterns, byId("messages").clientHeight * 0.55);
  },

  drawPanel() {
    const { subject, queue, place } = corrector;
    const hadFocus = byId("corrector").contains(document.activeElement);
    const left = queue.filter((n) => links.kind(n) === "doubtful").length;
    const position =
      queue[place] === subject ? `Guess ${number(place + 1)} of ${number(queue.length)}` : "";
    refill(
      byId("progress"),
      element("strong", `${plural(left, "doubtful link")} left`),
      element("span.note", position),
    );
    byId("previous").disabled = place <= 0;
    byId("next").disabled = place + 1 >= queue.length;
    byId("undo").disabled = !links.corrections.size;
    byId("case").hidden = subject < 0;
    if (subject >= 0) {
      refill(byId("subject"), excerpt(subject, 400));
      refill(byId("choices"), candidatesOf(subject).map(choice));
      byId("outcome").textContent = outcome(subject);
    }
    const count = corrected().length;
    byId("download").disabled = !count;
    byId("download").textContent = count
      ? `Download ${plural(count, "correction")}`
      : "No corrections yet";
    byId("saved").textContent = links.isStored
      ? "Kept in this browser. The download is the corrected chat, for towhom to analyse or learn from."
      : "This browser cannot keep the corrections. Download them before you leave.";
    const lostFocus =
      !byId("corrector").contains(document.activeElement) || document.activeElement.disabled;
    if (hadFocus && lostFocus) byId("messages").focus();
  },
};

function excerpt(n, length) {
  const about = element(
    "span.about",
    element("bdi.name", speakerName(n)),
    element("span.note", hourOf(n)),
  );
  return [about, element("bdi.words", oneLine(messages.text[n], length) || "(no text)")];
}

function choice([parent, probability], rank) {
  const { subject } = corrector;
  return element(
    "button.choice",
    { "aria-pressed": parent === links.parent(subject), onclick: () => corrector.pick(parent) },
    element("kbd", String(rank + 1)),
    element("span.what", parent < 0 ? "Nothing: it starts a thread" : excerpt(parent, 160)),
    element("span.note", isGuess(analysedLink(subject)) ? percent(probability) : "stated"),
  );
}

function outcome(n) {
  if (links.kind(n) !== "user") return "Or click any earlier message in the chat.";
  const parent = links.parent(n);
  const what = parent < 0 ? "it starts a thread" : `it answers ${speakerName(parent)}`;
  return `✓ Set: ${what}.${messages.staysInThread[n] ? " It stays in the thread that the platform states." : ""}`;
}

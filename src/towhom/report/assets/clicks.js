// A double click or tap does one thing. Its second half never reaches what the first made appear.

const DOUBLE_CLICK_MS = 500;
const [MOUSE_SLIP, FINGER_SLIP] = [5, 30]; // pixels

/**
 * The latest click. A choice from a field's own menu counts as one, whose place is unknown.
 * @typedef {{target: Element, x: number, y: number}} Spot
 * @type {{time: number, at?: Spot, onDouble?: () => void} | null}
 */
let first = null;

/** Phones and some pointers do not count their clicks, so time and distance tell too. */
function isSecond(event, isTap) {
  if (event.detail > 1) return true;
  if (!first || event.timeStamp - first.time > DOUBLE_CLICK_MS) return false;
  if (!first.at) return true;
  if (!isTap && event.target === first.at.target) return false;
  const distance = Math.hypot(event.clientX - first.at.x, event.clientY - first.at.y);
  return distance <= (isTap ? FINGER_SLIP : MOUSE_SLIP);
}

/** Says what to do if the click that is being handled turns out to be half of a double click. */
export function ifDoubled(action) {
  if (first) first.onDouble = action;
}

export function guardClicks() {
  let isTap = false;
  const listen = (type, listener) => addEventListener(type, listener, { capture: true });
  listen("pointerdown", (event) => (isTap = event.pointerType !== "mouse"));
  listen("keydown", () => (first = null));
  listen("input", ({ isTrusted, inputType, timeStamp }) => {
    const isFromMenu = isTrusted && (!inputType || inputType === "insertReplacementText");
    if (isFromMenu) first = { time: timeStamp };
  });
  listen("click", (event) => {
    const { target, detail, timeStamp: time, clientX: x, clientY: y } = event;
    if (!detail) return; // from the keyboard
    const isHarmless =
      target.closest("input, select, label") ||
      target.closest("[data-repeats]")?.contains(first?.at?.target ?? null);
    if (isHarmless || !isSecond(event, isTap)) {
      first = { time, at: { target, x, y } };
      return;
    }
    event.stopPropagation();
    event.preventDefault();
    if (first?.onDouble) first.onDouble();
    else if (first?.at?.target.isConnected === false) getSelection()?.removeAllRanges();
    first = { time, at: { target: document.body, x, y } }; // a third click is passed over too
  });
}

// A list of any length whose rows differ in height. Only those near the screen exist.
//
// They stand in one block, within a tall empty track that gives the scrollbar its size. Scrolling
// adds and drops rows at the block's ends; a leap past it starts a new block.

import { element } from "./elements.js";

const TALLEST_TRACK = 6e6; // pixels; browsers stop at 17 million or more, and fewer when zoomed in
const USUAL_ROW = 36;
const SPARE = 500; // pixels of rows beyond each edge of the screen
const BATCH = 8;

export class VirtualList {
  count = 0;
  first = 0;
  /** @type {HTMLElement[]} */
  rows = [];
  #top = 0;

  /** `makeRow(index)` gives a row's element. `onChange()` follows every change to the rows. */
  constructor(viewport, makeRow, onChange) {
    /** @type {HTMLElement} */
    this.viewport = viewport;
    this.makeRow = makeRow;
    this.onChange = onChange;
    this.block = element("div.block", { role: "presentation" });
    this.track = element("div.track", { role: "presentation" }, this.block);
    viewport.append(this.track);
    viewport.addEventListener("scroll", () => this.#follow(), { passive: true });
    new ResizeObserver(() => this.refresh()).observe(viewport);
  }

  get end() {
    return this.first + this.rows.length;
  }

  /** The first row that is at least partly on the screen. */
  get firstSeen() {
    const top = this.viewport.scrollTop - this.#top;
    return (
      this.first +
      Math.max(
        0,
        this.rows.findIndex((row) => row.offsetTop + row.offsetHeight > top),
      )
    );
  }

  get #unit() {
    return Math.min(USUAL_ROW, TALLEST_TRACK / this.count);
  }

  rowAt(index) {
    return this.rows[index - this.first];
  }

  /** How far below the top of the screen a row is, if it exists. */
  offsetOf(index) {
    const row = this.rowAt(index);
    return row && this.#top + row.offsetTop - this.viewport.scrollTop;
  }

  /** Draws `count` rows afresh, with the one at `index` this far below the top of the screen. */
  show(count, index = 0, offset = 0) {
    for (const row of this.rows) row.remove();
    Object.assign(this, { count, first: Math.max(0, Math.min(index, count - 1)), rows: [] });
    this.#top = Math.round(this.first * this.#unit);
    this.#fill(this.#top - offset);
  }

  /** Draws the rows again where they are. */
  refresh() {
    if (!this.viewport.clientHeight) return;
    this.#follow();
    this.show(this.count, this.firstSeen, this.offsetOf(this.firstSeen));
  }

  /** How far a row reaches past the screen's lower edge or, for a `way` of -1, its upper one. */
  overhang(index, way) {
    const above = this.offsetOf(index);
    return way < 0 ? -above : above + this.rowAt(index).offsetHeight - this.viewport.clientHeight;
  }

  isSeen(index) {
    const screen = this.viewport.clientHeight;
    return (
      Boolean(this.rowAt(index)) && [1, -1].every((way) => this.overhang(index, way) > -screen)
    );
  }

  scrollBy(pixels) {
    this.viewport.scrollTop += pixels;
    this.#follow();
  }

  /** Scrolls no further than it takes to see a row, or to fill the screen with a taller one. */
  reveal(index) {
    const { viewport } = this;
    if (!this.rowAt(index)) return this.show(this.count, index, viewport.clientHeight / 3);
    const [above, below] = [this.overhang(index, -1), this.overhang(index, 1)];
    if (above > 0 && below < 0) this.scrollBy(Math.max(-above, below));
    else if (below > 0 && above < 0) this.scrollBy(Math.min(-above, below));
  }

  #follow() {
    const { scrollTop, scrollHeight, clientHeight } = this.viewport;
    if (!clientHeight || !this.count) return;
    const above = scrollTop - this.#top;
    const below = this.block.offsetHeight - above - clientHeight;
    const isLast = scrollTop + clientHeight >= scrollHeight - 1;
    if (scrollTop <= 0 && this.first > 0) this.show(this.count);
    else if (isLast && this.end < this.count) this.show(this.count, this.count - 1, -TALLEST_TRACK);
    else if (Math.min(above, below) < -clientHeight - SPARE) {
      const index = Math.floor(scrollTop / this.#unit);
      this.show(this.count, index, index * this.#unit - scrollTop);
    } else if ((above < SPARE && this.first > 0) || (below < SPARE && this.end < this.count)) {
      this.#fill(scrollTop);
    }
  }

  /** Covers the screen when it is scrolled to `position`, or as near to that as the rows allow. */
  #fill(position) {
    const { block, viewport } = this;
    const screen = viewport.clientHeight;
    const bottom = () => this.#top + block.offsetHeight;
    const growDown = () => {
      while (this.end < this.count && bottom() < position + screen + SPARE)
        block.append(...this.#take(this.end));
    };
    growDown();
    if (this.end === this.count) position = Math.min(position, bottom() - screen);
    while (this.first > 0 && this.#top > position - SPARE) {
      const before = bottom();
      block.prepend(...this.#take(this.first - BATCH));
      this.#top -= bottom() - before;
    }
    if (this.first === 0) position = Math.max(position, this.#top);
    growDown();
    this.#drop(position - 2 * SPARE, position + screen + 2 * SPARE);

    // Real heights drift from the usual one. That is made good before the room above runs out.
    const due = Math.round(this.first * this.#unit);
    if (this.#top < due / 2 || this.#top > due * 2)
      [this.#top, position] = [due, position + due - this.#top];
    block.style.top = `${this.#top}px`;
    this.track.style.height = `${bottom() + Math.round((this.count - this.end) * this.#unit)}px`;
    if (Math.abs(viewport.scrollTop - position) >= 1) viewport.scrollTop = position;
    this.onChange();
  }

  /** Makes a batch of rows for either end of the block. */
  #take(start) {
    const [from, to] = [Math.max(0, start), Math.min(this.count, start + BATCH)];
    const made = Array.from({ length: to - from }, (_, k) => this.makeRow(from + k));
    if (from < this.first) [this.first, this.rows] = [from, [...made, ...this.rows]];
    else this.rows.push(...made);
    return made;
  }

  #drop(from, to) {
    const top = this.#top;
    const kept = this.rows.filter(
      (row) => top + row.offsetTop < to && top + row.offsetTop + row.offsetHeight > from,
    );
    if (!kept.length) return;
    this.first += this.rows.indexOf(kept[0]);
    this.#top += kept[0].offsetTop;
    for (const row of this.rows) if (!kept.includes(row)) row.remove();
    this.rows = kept;
  }
}

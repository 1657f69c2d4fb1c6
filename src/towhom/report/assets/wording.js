// Numbers, times and users' text, as they are shown.

const ESCAPE_CODES = /(?:\x1b\[|\x9b)[0-9;?]*[ -/]*[@-~]/g;
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;
export const [MINUTE, HOUR, DAY] = [60, 3600, 86400];

/** Without direction overrides, with which a text could pass for another. */
export const printable = (text) => text.replace(ESCAPE_CODES, "").replace(CONTROLS, "");

export function cut(text, length) {
  return text.length > length ? text.slice(0, length).replace(/[\ud800-\udbff]$/, "") + "…" : text;
}

export const oneLine = (text, length = 200) =>
  printable(cut(text, length)).replace(/\s+/g, " ").trim();
export const number = new Intl.NumberFormat("en").format;
export const plural = (count, noun, nouns = `${noun}s`) =>
  `${number(count)} ${count === 1 ? noun : nouns}`;
export const percent = (share) => `${Math.floor(share * 100 + 1e-9)}%`;

export function duration(seconds) {
  const [size, unit] =
    seconds < MINUTE
      ? [1, "s"]
      : seconds < HOUR
        ? [MINUTE, "min"]
        : seconds < DAY
          ? [HOUR, "h"]
          : [DAY, "d"];
  return `${number(Number((seconds / size).toFixed(size > 1 && seconds < 10 * size ? 1 : 0)))} ${unit}`;
}

/** Clock times are shown as the chat states them, whatever the reader's zone. */
function clockFormat(options) {
  let format;
  return (seconds) => {
    format ??= new Intl.DateTimeFormat("en-GB", { ...options, timeZone: "UTC" });
    return format.format(seconds * 1000);
  };
}

export const dayName = clockFormat({
  weekday: "short",
  day: "numeric",
  month: "short",
  year: "numeric",
});
export const dateName = clockFormat({ day: "numeric", month: "short", year: "numeric" });
export const monthName = clockFormat({ month: "short", year: "numeric" });
export const yearName = clockFormat({ year: "numeric" });
export const hourName = clockFormat({ hour: "2-digit", minute: "2-digit" });

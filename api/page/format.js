// Numbers and times as people read them.

/** What the server says of itself. `main.js` fills it in before any view is shown. */
export const site = {};

const dates = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
const spans = new Intl.RelativeTimeFormat("en", { numeric: "auto" });

export const number = (value) => value.toLocaleString("en");
export const count = (value, one, many = `${one}s`) =>
  `${number(value)} ${value === 1 ? one : many}`;
export const andMore = (first, total) =>
  total > 1 ? `${first} and ${number(total - 1)} more` : first;
export const records = (value) => (value ? number(value) : `<${site.threshold}`);
/** The threshold counts persons, who may have any number of records. */
export const inRecords = (value) => (value ? count(value, "record") : "few or no records");
export const moment = (text) => dates.format(new Date(text));

/** A model is never sure, so only a person's word shows as 0% or 100%. */
export function percent(probability) {
  if (probability > 0.99 && probability < 1) return ">99%";
  if (probability > 0 && probability < 0.01) return "<1%";
  return `${Math.round(probability * 100)}%`;
}

/** A score that is not calibrated must not pass for a chance. */
export const likelihood = (value, calibrated) => (calibrated ? percent(value) : value.toFixed(2));

export function ago(text) {
  const minutes = Math.floor((Date.now() - new Date(text)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return spans.format(-minutes, "minute");
  if (minutes < 48 * 60) return spans.format(-Math.floor(minutes / 60), "hour");
  return spans.format(-Math.floor(minutes / 1440), "day");
}

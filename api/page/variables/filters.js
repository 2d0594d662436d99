// The table's search and filters, and the server's words for them.
import { asQuery } from "../parts/address.js";
import { html } from "../preact.js";
import { NO_CLASS } from "./project.js";

const STATUSES = {
  unanswered: "Not answered",
  answered: "Answered",
  skipped: "Skipped",
  imported: "From the file",
  typed: "Typed, not kept",
};
/** Only an answer has the confidence 1. The server takes an unknown one as 0. */
const CONFIDENCES = {
  low: ["Under 50% or unknown", 0, 0.499],
  doubtful: ["Under 90% or unknown", 0, 0.899],
  high: ["90% or more", 0.9, 0.999],
  highest: ["99% or more", 0.99, 0.999],
};

export function serverFilter({ q, class: name, status, confidence, sort, descending }) {
  const [, min_confidence, max_confidence] = CONFIDENCES[confidence] ?? [];
  const known = status === "typed" ? "" : status;
  const bounds = { min_confidence, max_confidence };
  return asQuery({ q: q?.trim(), class: name, status: known, ...bounds, sort, descending });
}

export function Filters({ classes, query, change }) {
  const set = (name) => (event) => change({ [name]: event.target.value, page: "" });
  function select(name, label, any, choices) {
    // A class that is gone stays in the box, since it still filters the list.
    const current = query[name] ? [[query[name], query[name]]] : [];
    const isListed = choices.some(([value]) => value === query[name]);
    const options = [["", any], ...(isListed ? [] : current), ...choices];
    return html`
      <select aria-label=${label} value=${query[name] ?? ""} onChange=${set(name)}>
        ${options.map(([value, text]) => html`<option key=${value} value=${value}>${text}</option>`)}
      </select>
    `;
  }
  const names = [["none", NO_CLASS], ...classes.map((name) => [name, name])];
  const bands = Object.entries(CONFIDENCES).map(([value, [text]]) => [value, text]);
  return html`
    <div class="bar mapping-filters" role="search">
      <input type="search" class="grow" aria-label="Search the variables" maxlength="200"
        placeholder="Search names and descriptions" value=${query.q ?? ""} onInput=${set("q")} />
      ${select("class", "Filter by class", "Any class", names)}
      ${select("confidence", "Filter by confidence", "Any confidence", bands)}
      ${select("status", "Filter by status", "Answered or not", Object.entries(STATUSES))}
    </div>
  `;
}

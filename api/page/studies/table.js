// The status table: a line for each set, those that most need a person first.
import { count, number, records } from "../format.js";
import { Table } from "../parts/table.js";
import { html } from "../preact.js";

const STATES = {
  warning: ["tag bad", "needs a look"],
  questions: ["tag fresh", "has questions"],
  ready: ["tag", "no open question"],
  approved: ["tag good", "approved"],
};
const SHOWN_FLAGS = 3;

export const addressOf = (set) => `#/drafts/${set.draft_id}`;

export function Flags({ flags }) {
  const line = (flag) => html`<div class="flag ${flag.severity}">${flag.message}</div>`;
  const more = flags.slice(SHOWN_FLAGS);
  return html`
    ${flags.slice(0, SHOWN_FLAGS).map(line)}
    ${
      more.length > 0 &&
      html`<details class="flag"><summary>${more.length} more</summary>${more.map(line)}</details>`
    }
  `;
}

export function StatusTable({ status }) {
  const sites = [...new Set(status.sets.flatMap((set) => set.sites.map((each) => each.site)))];
  function atSite(set, name) {
    const there = set.sites.find((each) => each.site === name);
    if (!there) return "";
    const shown = there.records ? number(there.records) : `<${there.threshold}`;
    return there.is_current ? shown : html`${shown}<div class="quiet">before a change</div>`;
  }
  function state({ state, approved, answers }) {
    const [kind, text] = STATES[state];
    const under =
      state === "approved" ? `by ${approved.author}` : answers && count(answers, "answer");
    return html`<span class=${kind}>${text}</span>
      ${Boolean(under) && html`<div class="quiet" title=${approved?.comment}>${under}</div>`}`;
  }
  const reading = (set) => html`<div>${set.reading}</div><${Flags} flags=${set.flags} />`;
  const columns = [
    ["Set", (set) => html`<a href=${addressOf(set)}>${set.name}</a>`, "set"],
    ["Role", (set) => set.role, "whole"],
    ["State", state],
    ["Concepts", (set) => number(set.concepts), "figure"],
    ...(status.threshold ? [["Records", (set) => records(set.records), "figure"]] : []),
    ...sites.sort().map((name) => [`At ${name}`, (set) => atSite(set, name), "figure"]),
    ["Questions", (set) => set.questions || "", "figure"],
    ["Read as, and findings", reading, "wide"],
  ];
  return html`<${Table} columns=${columns} rows=${status.sets} />`;
}

// The saved sets, those that the refresh imported, and the archived ones.
import { useRead } from "../api.js";
import { ago, number, records } from "../format.js";
import { useQuery } from "../parts/address.js";
import { Await } from "../parts/states.js";
import { Table } from "../parts/table.js";
import { html } from "../preact.js";
import { FindingTags } from "./findings.js";

const FINDINGS = [
  ["Records", (set) => records(set.records), "figure"],
  ["Faults in its items", (set) => html`<${FindingTags} findings=${set.findings} />`, "wide"],
];
const VERSION = [
  ["Name", (set) => html`<a href="#/sets/${set.set_id}">${set.name}</a>`],
  [
    "Version",
    (set) =>
      html`${set.version} ${set.approved_by && html`<span class="tag good">approved</span>`}`,
  ],
  ["Saved", (set) => `${ago(set.saved_at)} by ${set.saved_by}`],
  ["Concepts", (set) => number(set.size), "figure"],
];
const SAVED = [...VERSION, ...FINDINGS];
const ARCHIVED = [
  ...VERSION,
  ["Archived", (set) => `${ago(set.archived_at)} by ${set.archived_by}`],
];
const IMPORTED = [
  ["Name", (set) => html`<a href="#/library/${set.address}">${set.name}</a>`],
  ["Source", (set) => set.source, "quiet"],
  ["Concepts", (set) => number(set.concepts), "figure"],
  ...FINDINGS,
];

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

export function Library() {
  const [saved, imported] = [useRead("sets/checks"), useRead("library")];
  const archived = useRead("sets?archived=true");
  const [{ q: text = "" }, change] = useQuery();
  const words = folded(text).split(/[\s,]+/);

  function table(columns, sets, whenEmpty) {
    if (!sets.length) return html`<p class="quiet">${whenEmpty}</p>`;
    const found = sets.filter((set) => words.every((word) => folded(set.name).includes(word)));
    if (!found.length) return html`<p class="quiet">None has those words in its name.</p>`;
    return html`<${Table} columns=${columns} rows=${found} />`;
  }
  const savedTable = (rows) =>
    table(
      SAVED,
      rows.map(({ check, about }) => ({ ...check, ...about })),
      html`Nothing is saved yet. <a href="#/">Build a set</a> and save it.`,
    );
  // The library also holds the sets that were approved here.
  const importedTable = (sets) =>
    table(
      IMPORTED,
      sets.filter((set) => !set.set_id).sort((a, b) => a.name.localeCompare(b.name)),
      html`There are none. Whoever runs the refresh can give it the site’s sets.`,
    );
  return html`
    <div class="view stack">
      <div class="bar title">
        <h1 class="grow">Library</h1>
        <a href="#/drift">What the last refresh changed</a>
        <input type="search" aria-label="Filter by name" placeholder="Filter by name" value=${text}
          onInput=${(event) => change({ q: event.target.value })} />
      </div>
      <section class="card stack">
        <h2>Saved here</h2>
        <${Await} read=${saved}>${savedTable}<//>
      </section>
      ${
        archived.data?.length > 0 &&
        html`<details class="card" open=${Boolean(text)}>
          <summary>Archived <span class="tally">${number(archived.data.length)}</span></summary>
          ${table(ARCHIVED, archived.data)}
        </details>`
      }
      <section class="card stack">
        <h2>Imported <span class="quiet">· the sets that the model learnt from</span></h2>
        <${Await} read=${imported} waiting="Auditing the sets…">${importedTable}<//>
      </section>
    </div>
  `;
}

// The saved sets, and those that the refresh imported.
import { useRead } from "../api.js";
import { ago, number, records } from "../format.js";
import { Await } from "../parts/states.js";
import { Table } from "../parts/table.js";
import { html, useState } from "../preact.js";
import { FindingTags } from "./findings.js";

const AUDIT_COLUMNS = [
  ["Concepts", ({ check }) => number(check.concepts), "figure"],
  ["Records", ({ check }) => records(check.records), "figure"],
  ["Findings", ({ check }) => html`<${FindingTags} findings=${check.findings} />`, "wide"],
];
const SAVED_COLUMNS = [
  ["Name", ({ about }) => html`<a href="#/sets/${about.set_id}">${about.name}</a>`],
  [
    "Version",
    ({ about }) =>
      html`${about.version} ${about.approved_by && html`<span class="tag good">approved</span>`}`,
  ],
  ["Saved", ({ about }) => `${ago(about.saved_at)} by ${about.saved_by}`],
  ...AUDIT_COLUMNS,
];
const IMPORTED_COLUMNS = [
  ["Name", ({ check, index }) => html`<a href="#/library/${index}">${check.name}</a>`],
  ...AUDIT_COLUMNS,
];

export function Library() {
  const saved = useRead("sets/checks");
  const imported = useRead("library");
  const [text, setText] = useState("");

  function table(columns, rows, whenEmpty) {
    if (!rows.length) return html`<p class="quiet">${whenEmpty}</p>`;
    const found = rows.filter(({ check }) =>
      check.name.toLowerCase().includes(text.trim().toLowerCase()),
    );
    if (!found.length) return html`<p class="quiet">None has that name. Try fewer letters.</p>`;
    return html`<${Table} columns=${columns} rows=${found} />`;
  }
  const savedTable = (rows) =>
    table(
      SAVED_COLUMNS,
      rows,
      html`Nothing is saved yet. <a href="#/">Build a set</a> and save it.`,
    );
  const importedTable = (checks) =>
    table(
      IMPORTED_COLUMNS,
      checks
        .map((check, index) => ({ check, index }))
        .sort((a, b) => a.check.name.localeCompare(b.check.name)),
      html`There are none. Give your sets to <code>conceptset refresh --library</code>.`,
    );
  return html`
    <div class="view stack">
      <div class="bar">
        <h1 class="grow">Library</h1>
        <a href="#/drift">What the last refresh changed</a>
        <input type="search" aria-label="Filter by name" placeholder="Filter by name" value=${text}
          onInput=${(event) => setText(event.target.value)} />
      </div>
      <section class="card stack">
        <h2>Saved here</h2>
        <${Await} read=${saved}>${savedTable}<//>
      </section>
      <section class="card stack">
        <h2>Imported <span class="quiet">· the sets that the model learnt from</span></h2>
        <${Await} read=${imported} waiting="Auditing the sets…">${importedTable}<//>
      </section>
    </div>
  `;
}

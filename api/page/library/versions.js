// A set's versions, and the difference between what any two of them held.
import { useRead } from "../api.js";
import { count, inRecords, moment, number } from "../format.js";
import { useQuery } from "../parts/address.js";
import { Await } from "../parts/states.js";
import { CONCEPT_COLUMNS, Table } from "../parts/table.js";
import { html } from "../preact.js";

export function Versions({ versions, about }) {
  const [{ with: other }, change] = useQuery();
  const link = ({ version }) =>
    html`<a href="#/sets/${about.set_id}/versions/${version}">Version ${version}</a>`;
  const action = ({ version }) =>
    version === about.version
      ? html`<span class="quiet">Shown here</span>`
      : html`<button class="link" onClick=${() => change({ with: version })}>
          Compare with ${about.version}
        </button>`;
  const columns = [
    ["Version", link, "whole"],
    ["Saved", (each) => `${moment(each.saved_at)} by ${each.saved_by}`],
    ["Note", (each) => each.note],
    ["Concepts", (each) => number(each.size), "figure"],
    ["Vocabulary", (each) => each.vocabulary_version],
    ["Approved by", (each) => each.approved_by ?? "—"],
    ["Compare", action],
  ];
  return html`
    <section class="card stack">
      <h2>Versions</h2>
      <${Table} columns=${columns} rows=${versions} />
      ${other && html`<${Difference} key=${other} about=${about} other=${Number(other)} />`}
    </section>
  `;
}

function Difference({ about, other }) {
  const read = useRead(`sets/${about.set_id}/versions/${other}/difference/${about.version}`);
  function side({ version, only, lacking }) {
    const gone = lacking.map((concept_id) => ({ concept_id, name: "No longer in the vocabulary" }));
    const rows = [...only.concepts, ...gone];
    return html`
      <div class="stack">
        <h3>
          Only in version ${version}: ${count(rows.length, "concept")}
          ${rows.length > 0 && `, ${inRecords(only.records)}`}
        </h3>
        ${
          rows.length > 0 &&
          html`<div class="scrolls" role="region" aria-label="Only in version ${version}" tabindex="0">
          <${Table} columns=${CONCEPT_COLUMNS} rows=${rows} />
        </div>`
        }
      </div>
    `;
  }
  function body(sides) {
    if (sides.some(({ only, lacking }) => only.total || lacking.length)) {
      return html`<div class="halves">${sides.map(side)}</div>`;
    }
    const how = sides.some(({ items }) => items) ? ", written with other items" : "";
    return html`<p class="notice">The two versions held the same concepts${how}.</p>`;
  }
  return html`<${Await} read=${read}>${body}<//>`;
}

// A set's versions, and the difference between any two.
import { useRead } from "../api.js";
import { count, inRecords, moment, number } from "../format.js";
import { Await } from "../parts/states.js";
import { CONCEPT_COLUMNS, Table } from "../parts/table.js";
import { html, useState } from "../preact.js";

export function Versions({ versions, about, expression, show }) {
  const [other, setOther] = useState(null);
  const actions = ({ version }) =>
    version === about.version
      ? html`<span class="quiet">Shown here</span>`
      : html`<span class="bar">
          <button class="link" onClick=${() => show(version)}>Show</button>
          <button class="link" onClick=${() => setOther(version)}>
            Compare with ${about.version}
          </button>
        </span>`;
  const columns = [
    ["Version", (each) => each.version],
    ["Saved", (each) => `${moment(each.saved_at)} by ${each.saved_by}`],
    ["Concepts", (each) => number(each.size), "figure"],
    ["Vocabulary", (each) => each.vocabulary_version],
    ["Approved by", (each) => each.approved_by ?? "—"],
    ["Actions", actions],
  ];
  return html`
    <section class="card stack">
      <h2>Versions</h2>
      <${Table} columns=${columns} rows=${versions} />
      ${other && html`<${Difference} key=${other} ...${{ about, expression, other }} />`}
    </section>
  `;
}

function Difference({ about, expression, other }) {
  const opened = useRead(`sets/${about.set_id}?version=${other}`);
  const pair = opened.data && {
    left: { name: `version ${other}`, expression: opened.data.expression },
    right: { name: `version ${about.version}`, expression },
  };
  const read = useRead(pair && "compare", pair);
  const side = ({ name, only }) => html`
    <div class="stack">
      <h3>
        Only in ${name}: ${count(only.total, "concept")}
        ${only.total > 0 && `, ${inRecords(only.records)}`}
      </h3>
      ${
        only.total > 0 &&
        html`<div class="scrolls" role="region" aria-label="Only in ${name}" tabindex="0">
        <${Table} columns=${CONCEPT_COLUMNS} rows=${only.concepts} />
      </div>`
      }
    </div>
  `;
  const body = ({ identical, left, right }) =>
    identical
      ? html`<p class="notice">The two versions hold the same concepts.</p>`
      : html`<div class="halves">${side(left)}${side(right)}</div>`;
  return html`<${Await} read=${opened.error ? opened : read}>${body}<//>`;
}

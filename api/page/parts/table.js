import { number, records } from "../format.js";
import { html, useState } from "../preact.js";

const AT_A_TIME = 100;

/** Each column is `[title, row => content, class name]`. Long tables show a part at a time. */
export function Table({ columns, rows }) {
  const [shown, setShown] = useState(AT_A_TIME);
  const cell =
    (row) =>
    ([, content, kind]) =>
      html`<td class=${kind}>${content(row)}</td>`;
  return html`
    <table>
      <thead>
        <tr>${columns.map(([title, , kind]) => html`<th class=${kind}>${title}</th>`)}</tr>
      </thead>
      <tbody>
        ${rows.slice(0, shown).map((row) => html`<tr>${columns.map(cell(row))}</tr>`)}
      </tbody>
    </table>
    ${
      rows.length > shown &&
      html`<button class="link" onClick=${() => setShown(shown * 5)}>
      Show more (${number(rows.length - shown)} left)
    </button>`
    }
  `;
}

export const CONCEPT_COLUMNS = [
  ["Concept", (concept) => concept.name],
  ["Id", (concept) => concept.concept_id, "figure"],
  ["Records", (concept) => records(concept.records), "figure"],
];

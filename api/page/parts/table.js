import { records } from "../format.js";
import { html } from "../preact.js";
import { useFirst } from "./first.js";

const AT_FIRST = 100;

/** Each column is `[title, row => content, class name]`. Long tables show a part at a time. */
export function Table({ columns, rows }) {
  const [shown, more] = useFirst(rows, AT_FIRST);
  const cell =
    (row) =>
    ([, content, kind]) =>
      html`<td class=${kind}>${content(row)}</td>`;
  return html`
    <div class="sideways"><table>
      <thead>
        <tr>${columns.map(([title, , kind]) => html`<th class=${kind}>${title}</th>`)}</tr>
      </thead>
      <tbody>
        ${shown.map((row) => html`<tr>${columns.map(cell(row))}</tr>`)}
      </tbody>
    </table></div>
    ${more}
  `;
}

export const CONCEPT_COLUMNS = [
  ["Concept", (concept) => concept.name],
  ["Id", (concept) => concept.concept_id, "figure"],
  ["Records", (concept) => records(concept.records), "figure"],
];

// Loading and failure, said the same way everywhere.
import { count } from "../format.js";
import { html } from "../preact.js";

/** The server's messages put commands in backticks. */
const withCode = (text) =>
  text.split("`").map((part, index) => (index % 2 ? html`<code>${part}</code>` : part));

export function Failure({ error, retry, children }) {
  if (!error) return null;
  return html`
    <div class="notice bad" role="alert">
      <span>${withCode(error.message)}</span>
      ${retry && html`<button onClick=${retry}>Try again</button>`} ${children}
    </div>
  `;
}

export const Loading = ({ children = "Loading…" }) =>
  html`<p class="loading" role="status">${children}</p>`;

/** Its child is a function of the data of `useRead`, called once that is there. */
export function Await({ read, waiting, children }) {
  if (read.error) return html`<${Failure} error=${read.error} retry=${read.reload} />`;
  return read.data === undefined ? html`<${Loading} children=${waiting} />` : children(read.data);
}

export const Notes = ({ notes }) =>
  notes.map((note) => html`<p class="notice"><span>${withCode(note)}</span></p>`);

/** Notes on one line, where there is no room for a list of them. */
export function FoldedNotes({ notes }) {
  if (notes.length < 2) return html`<${Notes} notes=${notes} />`;
  return html`
    <details class="notice folded">
      <summary>
        ${withCode(notes.at(-1))} <strong>${count(notes.length - 1, "more note")}</strong>
      </summary>
      <ul tabindex="0">${notes.slice(0, -1).map((note) => html`<li>${withCode(note)}</li>`)}</ul>
    </details>
  `;
}

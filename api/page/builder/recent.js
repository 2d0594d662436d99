// The caller's drafts, on the first screen.
import { call, useAction, useRead } from "../api.js";
import { ago } from "../format.js";
import { useFirst } from "../parts/first.js";
import { Failure } from "../parts/states.js";
import { html } from "../preact.js";

const AT_FIRST = 6;

export function Recent() {
  const read = useRead("drafts");
  const action = useAction();
  const [drafts, more] = useFirst(read.data ?? [], AT_FIRST);
  if (!drafts.length) return null;

  function row({ id, name, has_unsaved, changed_at }) {
    const label = name || "Unnamed set";
    const discard = () =>
      (!has_unsaved || confirm(`Discard “${label}”? Its unsaved changes will be lost.`)) &&
      action.run(() => call("DELETE", `drafts/${id}`).then(read.reload));
    return html`
      <li key=${id}>
        <a class="cut grow" href="#/drafts/${id}">${label}</a>
        ${has_unsaved && html`<span class="tag">unsaved changes</span>`}
        <span class="quiet">${ago(changed_at)}</span>
        <button class="link" aria-label="Discard ${label}" onClick=${discard}>Discard</button>
      </li>
    `;
  }
  return html`
    <h2>Pick up where you left off</h2>
    <${Failure} error=${action.error} />
    <ul class="rows">${drafts.map(row)}</ul>
    ${more}
  `;
}

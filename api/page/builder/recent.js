// The caller's drafts, on the first screen.
import { call, useAction, useRead } from "../api.js";
import { ago, site } from "../format.js";
import { useFirst } from "../parts/first.js";
import { Failure } from "../parts/states.js";
import { html } from "../preact.js";
import { discardTrial, isTrial, trials } from "./trials.js";

const AT_FIRST = 6;

export function Recent() {
  const read = useRead("drafts");
  const [drafts, more] = useFirst([...trials(), ...(read.data ?? [])], AT_FIRST);
  if (!drafts.length) return null;
  return html`
    <h2>Pick up where you left off</h2>
    <ul class="rows recent">
      ${drafts.map((draft) => html`<${Row} key=${draft.id} ...${draft} reload=${read.reload} />`)}
    </ul>
    ${more}
  `;
}

function Row({ id, name, owner, changed_by = owner, changed_at, has_unsaved, reload }) {
  const action = useAction();
  const label = name || "Unnamed set";
  const isOwn = owner === site.caller.name;
  const others = changed_by === owner ? "" : `, and those of ${changed_by},`;
  const discard = () =>
    (!has_unsaved || confirm(`Discard “${label}”? Your unsaved changes${others} will be lost.`)) &&
    action.run(async () => {
      await (isTrial(id) ? discardTrial(id) : call("DELETE", `drafts/${id}`));
      reload();
    });
  return html`
    <li>
      <a class="cut grow" href="#/drafts/${id}">${label}</a>
      ${!isOwn && html`<span class="tag">${owner}’s</span>`}
      ${changed_by !== site.caller.name && html`<span class="tag fresh">changed by ${changed_by}</span>`}
      ${isTrial(id) && html`<span class="tag">only in this tab</span>`}
      ${has_unsaved && html`<span class="tag">unsaved changes</span>`}
      <span class="quiet">${ago(changed_at)}</span>
      ${isOwn && html`<button class="link" aria-label="Discard ${label}" onClick=${discard}>Discard</button>`}
      <${Failure} error=${action.error} />
    </li>
  `;
}

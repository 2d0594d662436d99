// Above the builder, for a study's set: its findings, and the way on to the next set.
import { useAction, useRead } from "../api.js";
import { site } from "../format.js";
import { Failure } from "../parts/states.js";
import { html, useEffect, useRef } from "../preact.js";
import { isTrial } from "../builder/trials.js";
import { addressOf, Flags } from "./table.js";

const SHOWN_BY_BUILDER = ["suggestions", "guess", "unmatched"];

/** The drafts seen in this round, so that a set which was skipped does not come straight back. */
export const visited = new Set();

export function Lead({ draft }) {
  const read = useRead(!isTrial(draft.id) && `drafts/${draft.id}/study`);
  const { revision } = draft.view;
  useEffect(() => void (read.data && read.reload()), [revision]);
  const set = read.data?.sets.find((each) => each.draft_id === draft.id);
  return set ? html`<${StudyBar} ...${{ draft, set }} status=${read.data} />` : null;
}

function StudyBar({ draft, set, status }) {
  const action = useAction();
  const comment = useRef(null);
  const { about, sets } = status;
  visited.add(draft.id);
  const open = sets.filter((each) => each.state !== "approved");
  const next = open.find((each) => !visited.has(each.draft_id));
  const study = `#/studies/${about.study_id}`;
  const onward = next ? addressOf(next) : study;

  async function approve() {
    const from = location.hash;
    draft.take({ kind: "save", approve: true, note: comment.current.value, ...draft.seen });
    await draft.outbox.emptied();
    if (location.hash === from) location.hash = onward;
  }
  const approval =
    set.state === "approved"
      ? html`<span class="tag good" title=${set.approved.comment}>approved by ${set.approved.author}</span>`
      : site.caller.may_write &&
        html`<input ref=${comment} maxlength="5000" placeholder="Comment for the appendix"
            aria-label="Comment on the approval" />
          <button disabled=${action.busy} onClick=${() => action.run(approve)}>Approve, and go on</button>`;
  return html`
    <nav class="lead" aria-label="Study">
      <div class="bar title">
        <a class="cut" href=${study}>← ${about.name}</a>
        <span class="quiet grow whole">
          ${set.role && `${set.role} · `}${sets.length - open.length} of ${sets.length} approved
        </span>
        ${approval}
        <a class="cut next" href=${onward}>${next ? `Next: ${next.name} →` : "Back to the study →"}</a>
      </div>
      <${Flags} flags=${set.flags.filter((flag) => !SHOWN_BY_BUILDER.includes(flag.kind))} />
      <${Failure} error=${action.error} />
    </nav>
  `;
}

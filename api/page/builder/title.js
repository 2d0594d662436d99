// The set's name, whether the work is safe, and the ways to undo, save and export it.
import { call, useAction } from "../api.js";
import { number, site } from "../format.js";
import { Exports } from "../parts/exports.js";
import { OutboxState, Refusal } from "../parts/outbox.js";
import { Failure } from "../parts/states.js";
import { TextField, UnlessTyping } from "../parts/text-field.js";
import { html } from "../preact.js";
import { Assistant } from "./assistant.js";
import { startDraft } from "./draft.js";
import { isTrial } from "./trials.js";

export function TitleBar({ draft, work, error }) {
  const { view, outbox, stacks, isReadOnly } = draft;
  const isSettled = outbox.state === "kept";
  const isSaving =
    outbox.state !== "refused" && outbox.waiting.some((step) => step.kind === "save");
  const save = () => draft.take({ kind: "save", ...draft.seen });
  const turner = (kind, name) => {
    const [next] = stacks[kind];
    const text = next ? `${name}: ${next.label}` : name;
    return html`<button disabled=${!next || isReadOnly} title=${text} aria-label=${text}
      onClick=${() => draft.turn(kind)}>${name}</button>`;
  };
  let saveLabel = isSaving ? "Saving…" : "Save";
  if (isSettled && view.saved?.is_saved)
    saveLabel = html`<${UnlessTyping} otherwise="Save">✓ Saved<//>`;
  return html`
    <div class="head">
      <div class="bar title">
        <h1 class="unseen">${view.name}</h1>
        <${TextField} class="name grow" aria-label="Name of the set" maxlength="500"
          value=${work.title} placeholder=${view.name} disabled=${isReadOnly}
          onCommit=${(text, was) => draft.take({ kind: "text", field: "title", text, was })} />
        ${!isReadOnly && html`<${Assistant} draft=${draft} />`}
        ${turner("undo", "Undo")} ${turner("redo", "Redo")}
        <${Exports} load=${() => draft.exported()} revision=${isSettled ? view.revision : null} />
        ${site.caller.may_write && html`<button class="primary save" onClick=${save}>${saveLabel}</button>`}
      </div>
      <${Standing} draft=${draft} />
      <${Conflict} draft=${draft} />
      ${isSettled && html`<${Failure} error=${error} retry=${draft.refresh} />`}
    </div>
  `;
}

function Standing({ draft }) {
  const copying = useAction();
  const { view, outbox } = draft;
  const { saved, owner, undo, redo } = view;
  async function copy() {
    const [{ content }, set] = await Promise.all([
      call("GET", `drafts/${draft.id}`),
      draft.exported(),
    ]);
    await startDraft({ name: set.name, work: content.work, given: set.expression });
  }
  const place = isTrial(draft.id) ? "Read only: kept in this tab" : "Draft kept";
  const kept = html`<${UnlessTyping} otherwise="Press Enter to keep it">${place}<//>`;
  const moved = Object.entries({ joined: saved?.joined, dropped: saved?.dropped })
    .filter(([, total]) => total)
    .map(([verb, total]) => `${number(total)} ${verb}`);
  const by = (step) => (step.author === site.caller.name ? "" : ` (${step.author})`);
  let last = undo[0] && `Last: ${undo[0].label}${by(undo[0])}`;
  if (redo[0]) last = `Undone: ${redo[0].label}${by(redo[0])}`;
  return html`
    <div class="bar standing">
      ${
        draft.isReadOnly
          ? html`<span id="draft-state">Read only</span>
              <button class="link" onClick=${() => copying.run(copy)}>Work on a copy</button>`
          : html`<${OutboxState} outbox=${outbox} kept=${kept} id="draft-state" />`
      }
      ${owner !== site.caller.name && html`<span class="tag">${owner}’s draft</span>`}
      ${
        saved &&
        html`<a href="#/sets/${saved.set_id}/versions/${saved.version}"
          title="See its versions, and approve one">Version ${saved.version}</a>`
      }
      ${moved.length > 0 && html`<span class="tag">${moved.join(" and ")} since</span>`}
      <span class="quiet cut grow" id="last-step" title=${last}>${last}</span>
    </div>
    <${Failure} error=${copying.error} />
  `;
}

/** A refused step, with what each way on would keep. */
function Conflict({ draft }) {
  const { outbox, view } = draft;
  const [step] = outbox.waiting;
  if (outbox.state !== "refused") return null;
  const way = (label, changes) =>
    html`<button onClick=${() => outbox.resume({ ...step, ...changes })}>${label}</button>`;
  const seen = { revision: view.revision, after: [] };
  const isConflict = outbox.error.status === 409;
  const { saved } = view;

  if (isConflict && step.kind === "text") {
    return html`<${Refusal} outbox=${outbox} drop="Keep that, and drop mine">
      <span>Yours is “${step.text}”.</span>
      ${way("Use mine; Undo brings that back", { was: null })}
    <//>`;
  }
  if (isConflict && step.kind === "save" && saved && saved.latest.version !== saved.version) {
    const { version, set_id } = saved.latest;
    return html`<${Refusal} outbox=${outbox} drop="Don’t save; keep my draft">
      <a href="#/sets/${set_id}/versions/${version}?with=${saved.version}">See what they changed</a>
      ${way("Save as a new set; both stay", { ...seen, as_new: true })}
      ${way(`Save as version ${version + 1}, without their changes`, { ...seen, over: version })}
    <//>`;
  }
  if (isConflict && step.kind === "save") {
    return html`<${Refusal} outbox=${outbox} drop="Don’t save; keep the draft">
      ${way("Save with those changes, as shown now", seen)}
    <//>`;
  }
  return html`<${Refusal} outbox=${outbox}>
    ${(step.text || step.note) && html`<span>You wrote “${step.text || step.note}”.</span>`}
  <//>`;
}

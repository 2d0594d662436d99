// The set's name, whether the work is safe, and the ways to save and export it.
import { call, useAction, useRead } from "../api.js";
import { number, site } from "../format.js";
import { Exports } from "../parts/exports.js";
import { Failure } from "../parts/states.js";
import { TextField } from "../parts/text-field.js";
import { html } from "../preact.js";
import { slim, startDraft } from "./draft.js";

const STATES = {
  kept: "Draft kept",
  sending: "Keeping…",
  offline: "Not on the server yet; retrying",
  refused: "Not on the server",
  local: "Read only: kept in this tab",
};

export function TitleBar({ draft, outline, isCurrent, undo }) {
  const saving = useAction();
  const { name, work, set_id, base_version } = draft.content;
  const set = { name: name || outline?.name, expression: outline?.expression };
  const { isSaved, isComparing, difference } = useSinceSaved(draft.content, set);

  async function save(way) {
    const body = { ...set, description: work.description, work };
    const versions = `sets/${set_id}/versions`;
    let saved;
    if (!set_id || way === "as new") {
      saved = await call("POST", "sets", body);
    } else {
      const base = way === "on top" ? (await call("GET", versions))[0].version : base_version;
      saved = await call("POST", versions, { ...body, base_version: base });
    }
    draft.change({ set_id: saved.set_id, base_version: saved.version });
  }
  const saveAs = (way) => () => saving.run(() => save(way));

  function takeTheirs() {
    draft.forgetUnsent();
    location.reload();
  }
  const keepMine = () =>
    saving.run(() => startDraft(work, draft.content).then(() => draft.forgetUnsent()));

  return html`
    <div class="bar title">
      <h1 class="unseen">${set.name ?? "Draft"}</h1>
      <${TextField} class="name grow" aria-label="Name of the set" maxlength="500" value=${name}
        placeholder=${outline?.name ?? "Name this set"}
        onCommit=${(name) => draft.change({ name })} />
      <span class=${draft.error ? "tag bad" : "quiet"} id="draft-state">
        ${STATES[draft.state]}
      </span>
      ${
        set_id &&
        html`<a href="#/sets/${set_id}" title="See its versions, and approve one">
        Version ${base_version}
      </a>`
      }
      ${difference && html`<span class="tag">${difference} since</span>`}
      <button disabled=${!undo} onClick=${undo || null}>Undo</button>
      <${Exports} set=${set} disabled=${!isCurrent} />
      ${
        site.caller.may_write &&
        html`<button class="primary" onClick=${saveAs("next")}
        disabled=${!isCurrent || isSaved || isComparing || saving.busy}>
        ${isSaved ? "✓ Saved" : "Save"}
      </button>`
      }
    </div>
    ${
      draft.state === "refused" &&
      html`<${Failure} error=${draft.error}>
      <button onClick=${keepMine}>Keep mine as a separate draft</button>
      <button onClick=${takeTheirs}>Discard my last changes</button>
    <//>`
    }
    <${Failure} error=${saving.error}>
      ${
        saving.error?.status === 409 &&
        html`
        <a href="#/sets/${set_id}">See their version</a>
        <button onClick=${saveAs("as new")}>Save as a new set</button>
        <button onClick=${saveAs("on top")}>Save as the next version</button>
      `
      }
    <//>
  `;
}

/** How the proposal differs from the saved version, which a newer model alone can bring about. */
function useSinceSaved({ work, set_id, base_version }, { name, expression }) {
  const opened = useRead(set_id && `sets/${set_id}?version=${base_version}`);
  const saved = opened.data;
  const [left, right] = [saved?.expression, expression].map((it) => it && { expression: slim(it) });
  const compared = useRead(left && right && "compare?limit=0", { left, right });
  const isComparing = opened.loading || compared.loading;
  if (!compared.data) return { isComparing };
  const moved = { joined: compared.data.right.only.total, dropped: compared.data.left.only.total };
  const difference = Object.entries(moved)
    .filter(([, total]) => total)
    .map(([verb, total]) => `${number(total)} ${verb}`)
    .join(" and ");
  const isSame = !difference && saved.about.name === name && said(saved.work) === said(work);
  return { isSaved: isSame && !saved.about.archived_at, isComparing, difference };
}

/** What a person gave, whatever the order of its keys. */
function said(work) {
  if (!work) return null;
  const { name, description, seeds, cut, answers } = work;
  const given = ({ concept_id, accepted, branch = false, note = "" }) =>
    [concept_id, accepted, branch, note];
  const phrases = [work.wanted ?? [], work.ruled_out ?? [], work.mentioned ?? []];
  return JSON.stringify([name, description, phrases, seeds, cut, answers.map(given)]);
}

// The set's name, whether the work is safe, and the ways to save and export it.
import { call, useAction, useRead } from "../api.js";
import { number, site } from "../format.js";
import { Exports } from "../parts/exports.js";
import { Failure } from "../parts/states.js";
import { TextField } from "../parts/text-field.js";
import { html, useState } from "../preact.js";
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
  const [lastSaved, setLastSaved] = useState(null);
  const { name, work, set_id, base_version } = draft.content;
  const set = { name: name || outline?.name, expression: outline?.expression };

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
    setLastSaved({ name, work });
  }
  const saveAs = (way) => () => saving.run(() => save(way));

  function takeTheirs() {
    draft.forgetUnsent();
    location.reload();
  }
  const keepMine = () =>
    saving.run(() => startDraft(work, draft.content).then(() => draft.forgetUnsent()));

  const isSaved = lastSaved?.work === work && lastSaved.name === name;
  return html`
    <div class="bar title">
      <h1 class="unseen">${set.name ?? "Draft"}</h1>
      <${TextField} class="name grow" aria-label="Name of the set" maxlength="500" value=${name}
        placeholder=${outline?.name ?? "Name this set"}
        onCommit=${(name) => draft.change({ name })} />
      <span class=${draft.error ? "tag bad" : "quiet"} id="draft-state">
        ${STATES[draft.state]}
      </span>
      ${set_id && outline && html`<${SinceSaved} ...${{ set_id, base_version, outline }} />`}
      <button disabled=${!undo} onClick=${undo || null}>Undo</button>
      <${Exports} set=${set} disabled=${!isCurrent} />
      ${
        site.caller.may_write &&
        html`<button class="primary" onClick=${saveAs("next")}
        disabled=${!isCurrent || isSaved || saving.busy}>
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
function SinceSaved({ set_id, base_version, outline }) {
  const saved = useRead(`sets/${set_id}?version=${base_version}`).data;
  const sides = [saved, outline].map((side) => side && { expression: slim(side.expression) });
  const { data } = useRead(saved && "compare?limit=0", { left: sides[0], right: sides[1] });
  return html`
    <a href="#/sets/${set_id}" title="See its versions, and approve one">Version ${base_version}</a>
    ${
      data &&
      !data.identical &&
      html`<span class="tag">
      ${number(data.right.only.total)} joined and ${number(data.left.only.total)} dropped since
    </span>`
    }
  `;
}

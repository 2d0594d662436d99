// The studies, and the form that starts one from a protocol.
import { call, useAction, useRead } from "../api.js";
import { ago, count, site } from "../format.js";
import { Await, Failure } from "../parts/states.js";
import { html } from "../preact.js";

const EXAMPLE = `name,role,description,seeds
Type 2 diabetes,indication,,
SGLT2 inhibitors,exposure,,
Pancreatitis,outcome,excluding chronic,
Heart failure,outcome,,ICD10CM:I50
Charlson index,covariate,,`;

/** What the last upload had to say besides, for the study's own view to show. */
export const hints = new Map();

export async function sendProtocol(file, options) {
  const query = new URLSearchParams({ filename: file.name, ...options });
  const made = await call("POST", `studies?${query}`, file);
  hints.set(made.about.study_id, made.hints);
  return made;
}

export function Studies() {
  const read = useRead("studies");
  const row = (study) => html`
    <li>
      <a class="grow" href="#/studies/${study.study_id}">${study.name}</a>
      <span class="quiet">
        ${count(study.sets, "set")} · version ${study.version} · ${study.saved_by},${" "}
        ${ago(study.saved_at)}
      </span>
    </li>
  `;
  function list(studies) {
    const { listed = [], archived = [] } = Object.groupBy(studies, (study) =>
      study.archived_at ? "archived" : "listed",
    );
    return html`
      ${!listed.length && html`<p class="quiet">There are none yet.</p>`}
      <ul class="rows">${listed.map(row)}</ul>
      ${
        archived.length > 0 &&
        html`<details><summary>Archived</summary><ul class="rows">${archived.map(row)}</ul></details>`
      }
    `;
  }
  return html`
    <div class="view stack">
      <h1>Studies</h1>
      <p class="quiet">
        All the concept sets of a study at once: a protocol’s table in, a reviewed package out.
      </p>
      <div class="halves">
        ${site.caller.may_write && html`<${NewStudy} />`}
        <section class="card stack"><h2>Saved studies</h2><${Await} read=${read}>${list}<//></section>
      </div>
    </div>
  `;
}

export function AssistChoice() {
  const model = useRead("assistant").data?.model;
  return model && html`<label><input type="checkbox" name="assist" /> Ask ${model} too</label>`;
}

function NewStudy() {
  const action = useAction();
  async function create({ protocol, title, assist }) {
    const name = title.value.trim();
    const options = { assist: Boolean(assist?.checked), ...(name && { name }) };
    const { about } = await sendProtocol(protocol.files[0], options);
    if (location.hash === "#/studies") location.hash = `#/studies/${about.study_id}`;
  }
  function onSubmit(event) {
    event.preventDefault();
    action.run(() => create(event.target.elements));
  }
  return html`
    <form class="card stack" onSubmit=${onSubmit}>
      <h2>New study</h2>
      <label class="field">
        Protocol
        <span class="quiet">CSV or Excel, with a row for each set. Only the names are needed.</span>
        <input type="file" name="protocol" required />
      </label>
      <pre class="example">${EXAMPLE}</pre>
      <label class="field">Name (optional) <input name="title" maxlength="200" /></label>
      <${AssistChoice} />
      <${Failure} error=${action.error} />
      <div class="bar">
        <button class="primary" disabled=${action.busy}>Build</button>
        <span class="quiet" role="status">${action.busy && "Working out the sets…"}</span>
      </div>
    </form>
  `;
}

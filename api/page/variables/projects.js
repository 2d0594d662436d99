// The mapping projects, and the form that starts one.
import { call, useAction, useRead } from "../api.js";
import { count, number, site } from "../format.js";
import { Await, Failure } from "../parts/states.js";
import { html } from "../preact.js";

const FILES = {
  dictionary: [
    "Data dictionary",
    "CSV or Excel with a description of each variable; REDCap, dbGaP, NHANES or UK Biobank; or an export from here.",
  ],
  classes: ["Classes (optional)", "The phenotypes to sort into. You can also name them as you go."],
  labelled: ["Variables sorted before (optional)", "From another study, with a class column."],
};

function upload(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () =>
      resolve({ filename: file.name, content: reader.result.split(",")[1] ?? "" });
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

export function Projects() {
  const read = useRead("variables/projects");
  const row = (project) => html`
    <li>
      <a class="grow" href="#/variables/${project.id}">${project.name}</a>
      <span class="quiet">
        ${count(project.variables, "variable")}, ${number(project.answered)} answered
      </span>
    </li>
  `;
  const list = (projects) =>
    projects.length
      ? html`<ul class="rows">${projects.map(row)}</ul>`
      : html`<p class="quiet">There are none yet. Upload a dictionary to start one.</p>`;
  return html`
    <div class="view stack">
      <h1>Variables</h1>
      <p class="quiet">
        Sort a study's variables into phenotypes. You answer the few that teach most,
        and the rest follow.
      </p>
      <div class="halves">
        ${site.caller.may_write && html`<${NewProject} />`}
        <section class="card stack"><h2>Projects</h2><${Await} read=${read}>${list}<//></section>
      </div>
    </div>
  `;
}

function NewProject() {
  const action = useAction();
  async function create(form) {
    const project = { name: form.title.value.trim() || form.dictionary.files[0].name };
    for (const part of Object.keys(FILES)) {
      const [file] = form[part].files;
      if (file) project[part] = await upload(file);
    }
    const { id } = await call("POST", "variables/projects", project);
    // Whoever has turned to other work meanwhile is left there.
    if (location.hash === "#/variables") location.hash = `#/variables/${id}`;
  }
  function onSubmit(event) {
    event.preventDefault();
    if (!action.busy) action.run(() => create(event.target.elements));
  }
  return html`
    <form class="card stack" onSubmit=${onSubmit}>
      <h2>New project</h2>
      ${Object.entries(FILES).map(
        ([part, [label, hint]]) => html`
          <label class="field">
            ${label} <span class="quiet">${hint}</span>
            <input type="file" name=${part} required=${part === "dictionary"} />
          </label>
        `,
      )}
      <label class="field">Name (optional) <input name="title" maxlength="200" /></label>
      <${Failure} error=${action.error} />
      <div class="bar">
        <button class="primary" disabled=${action.busy}>Start</button>
        <span class="quiet" role="status">
          ${action.busy && "Reading. A large dictionary takes a minute."}
        </span>
      </div>
    </form>
  `;
}

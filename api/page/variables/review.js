// One mapping project: its title bar, and the part of it that the address names.
import { call, download, useAction, useRead } from "../api.js";
import { count, number } from "../format.js";
import { useQuery } from "../parts/address.js";
import { useKeys } from "../parts/keys.js";
import { OutboxState, Refusal, useOutbox } from "../parts/outbox.js";
import { Await, Failure } from "../parts/states.js";
import { html } from "../preact.js";
import { Classes } from "./classes.js";
import { useProject } from "./project.js";
import { Questions } from "./questions.js";
import { VariableTable } from "./table.js";
import { useTyped } from "./typed.js";

const EXPORTS = { csv: "CSV", xlsx: "Excel", usagi: "Usagi" };
const PARTS = {
  questions: ["Questions", Questions],
  table: ["Table", VariableTable],
  classes: ["Classes", Classes],
};
const NO_FILTER = { q: "", class: "", status: "", confidence: "", page: "" };

export function ProjectView({ id }) {
  const path = `variables/projects/${id}`;
  const read = useRead(path);
  const outbox = useOutbox(`${path}/steps`);
  const body = (first) => html`<${Project} path=${path} first=${first} />`;
  return html`
    <${Await} read=${read} waiting="Opening the project…">${body}<//>
    <div class="mapping-refusal"><${Refusal} outbox=${outbox} /></div>
  `;
}

function Project({ path, first }) {
  const project = useProject(path, first);
  const [query, change] = useQuery();
  const [typed, setTyped] = useTyped(path);
  const parts = Object.keys(PARTS).filter((name) => project.mayWrite || name !== "questions");
  const part = parts.includes(query.part) ? query.part : parts[0];
  const showRows = (filter) => change({ ...NO_FILTER, ...filter, part: "table" });
  const [undo, redo] = ["undo", "redo"].map((kind) => () => project.reverse(kind));
  useKeys({ "ctrl+z": undo, "ctrl+shift+z": redo, "ctrl+y": redo });

  const tab = (name) => html`
    <button aria-pressed=${name === part} onClick=${() => change({ part: name })}>
      ${PARTS[name][0]}
    </button>
  `;
  const reversal = (kind, label, onClick) => {
    const text = `${label} ${project.next[kind]?.name ?? ""}`.trim();
    return html`
      <button class="cut ${kind}" disabled=${!project.next[kind]} title=${text} onClick=${onClick}>
        ${text}
      </button>
    `;
  };
  const unkept = Object.keys(typed).length;
  const kept = unkept
    ? html`<button class="link" onClick=${() => showRows({ status: "typed" })}>
        ${number(unkept)} typed, not kept
      </button>`
    : "All kept";
  return html`
    <div class="mapping">
      <div class="mapping-head">
        <${Title} project=${project}>
          ${
            project.mayWrite
              ? html`<${OutboxState} outbox=${project.outbox} kept=${kept} id="mapping-state" />`
              : html`<span class="tag">Read only</span>`
          }
        <//>
        <div class="bar">
          <div class="parts" role="group" aria-label="Parts">${parts.map(tab)}</div>
          <span class="quiet grow cut" role="status">${project.news}</span>
          ${project.mayWrite && [reversal("undo", "Undo", undo), reversal("redo", "Redo", redo)]}
        </div>
      </div>
      <${PARTS[part][1]} ...${{ project, query, change, showRows, typed, setTyped }} />
    </div>
  `;
}

function Title({ project, children }) {
  const { path, name, whenKept } = project;
  const action = useAction();
  const once = (then) => action.busy || action.run(() => whenKept().then(then));
  const save = (format) => once(() => download("GET", `${path}/export?format=${format}`));
  const remove = () =>
    confirm(`Delete “${name}” and everyone's answers for good?`) &&
    once(() => call("DELETE", path).then(() => (location.hash = "#/variables")));
  const choice = ([format, label]) =>
    html`<button popovertarget="mapping-exports" onClick=${() => save(format)}>${label}</button>`;
  return html`
    <div class="bar">
      <h1 class="cut" title=${name}>${name}</h1>
      <span class="quiet grow whole">
        ${number(project.answered)} answered of ${count(project.variables, "variable")}
      </span>
      ${children}
      <button popovertarget="mapping-exports" disabled=${action.busy}>
        ${action.busy ? (project.outbox.waiting.length ? "Waiting…" : "Working…") : "Export ▾"}
      </button>
      <div class="menu" id="mapping-exports" popover="auto">${Object.entries(EXPORTS).map(choice)}</div>
      ${project.mayWrite && html`<button disabled=${action.busy} onClick=${remove}>Delete project</button>`}
    </div>
    <${Failure} error=${action.error} />
  `;
}

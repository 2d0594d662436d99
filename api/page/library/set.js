// One set exactly as it was saved or imported. Editing starts a draft and leaves it as it is.
import { call, download, useAction, useRead } from "../api.js";
import { slim, startDraft } from "../builder/draft.js";
import { count, inRecords, moment, site } from "../format.js";
import { Exports } from "../parts/exports.js";
import { Await, Failure, Notes } from "../parts/states.js";
import { Table } from "../parts/table.js";
import { html, useState } from "../preact.js";
import { Findings } from "./findings.js";
import { Versions } from "./versions.js";

const ITEM_COLUMNS = [
  ["Concept", ({ concept }) => concept.CONCEPT_NAME || "Not in this vocabulary"],
  ["Id", ({ concept }) => concept.CONCEPT_ID, "figure"],
  ["Code", ({ concept }) => `${concept.VOCABULARY_ID} ${concept.CONCEPT_CODE}`],
  [
    "Rule",
    (item) => html`
    <span class="tag ${item.isExcluded ? "bad" : "good"}">
      ${item.isExcluded ? "excluded" : "included"}
    </span>
    ${item.includeDescendants && " with descendants"}${item.includeMapped && " with source codes"}
  `,
  ],
];
const ANSWER_COLUMNS = [
  ["Concept", ({ concept_id }) => html`<${ConceptName} key=${concept_id} id=${concept_id} />`],
  [
    "Answer",
    (answer) =>
      `${answer.accepted ? "Accepted" : "Rejected"}${answer.branch ? " with its branch" : ""}`,
  ],
  ["Note", (answer) => answer.note],
];

const ConceptName = ({ id }) => useRead(`concepts/${id}`).data?.concept.name ?? id;

export function ImportedSetView({ id }) {
  const read = useRead(`library/${id}`);
  const check = useRead(`library/${id}/check`);
  const body = ({ name, title, expression, notes }) => html`
    <${SetBody} set=${{ name, expression }} check=${check}
      edit=${() => startDraft({ name: title ?? "", expression: slim(expression) }, { name })}>
      <${Notes} notes=${notes} />
    <//>
  `;
  return html`<${Await} read=${read}>${body}<//>`;
}

export function SavedSetView({ id }) {
  const [version, setVersion] = useState(null);
  const versions = useRead(`sets/${id}/versions`);
  const read = useRead(`sets/${id}${version ? `?version=${version}` : ""}`);
  const body = (list) => html`
    <${Await} read=${read}>
      ${(opened) => html`
        <${SavedVersion} key=${opened.about.version} ...${opened} versions=${list}
          show=${setVersion} reload=${() => (read.reload(), versions.reload())} />
      `}
    <//>
  `;
  return html`<${Await} read=${versions}>${body}<//>`;
}

function SavedVersion({ about, expression, work, versions, show, reload }) {
  const action = useAction();
  const { set_id, version, name, description, approved_by, archived_at } = about;
  const set = { name, expression };
  const check = useRead(`sets/${set_id}/check?version=${version}`);
  const origin = { name, set_id, base_version: versions[0].version };
  const edit = () =>
    startDraft(work ?? { name, description, expression: slim(expression) }, origin);
  const approve = () =>
    action.run(() => call("PUT", `sets/${set_id}/versions/${version}/approval`).then(reload));
  const archive = () =>
    confirm(`Take “${name}” off the lists? Its address will still open it.`) &&
    action.run(() => call("DELETE", `sets/${set_id}`).then(() => (location.hash = "#/library")));

  const actions =
    site.caller.may_write &&
    html`
    ${!archived_at && html`<button onClick=${archive}>Archive</button>`}
    ${!approved_by && html`<button onClick=${approve}>Approve version ${version}</button>`}
  `;
  return html`
    <${SetBody} ...${{ set, check, edit, actions }}>
      <${Failure} error=${action.error} />
      ${archived_at && html`<p class="notice">Archived. Edit and save it to list it again.</p>`}
      ${description && html`<p>${description}</p>`}
      ${
        approved_by &&
        html`<p class="notice good">
        Version ${version} was approved by ${approved_by} on ${moment(about.approved_at)}.
      </p>`
      }
      <${Versions} ...${{ versions, about, expression, show }} />
      ${
        work?.answers.length > 0 &&
        html`<section class="card stack">
        <h2>Answers and notes</h2>
        <${Table} columns=${ANSWER_COLUMNS} rows=${work.answers} />
      </section>`
      }
    <//>
  `;
}

function SetBody({ set, check, edit, actions, children }) {
  const action = useAction();
  const size = (set) =>
    ` · ${count(set.concepts, "concept")} · ${inRecords(set.records)} here`;
  const downloadCodes = () => action.run(() => download("POST", "codes?format=csv", set));
  return html`
    <div class="view stack">
      <div class="bar title">
        <div class="grow">
          <h1>${set.name}</h1>
          <p class="quiet">
            ${count(set.expression.items.length, "item")}
            ${check.data && size(check.data)}
          </p>
        </div>
        ${actions} <${Exports} set=${set} />
        <button class="primary" onClick=${() => action.run(edit)}>Edit</button>
      </div>
      <${Failure} error=${action.error} />
      ${children}
      <section class="card stack">
        <h2>Findings</h2>
        <${Await} read=${check} waiting="Auditing…">
          ${({ findings }) => html`<${Findings} findings=${findings} />`}
        <//>
      </section>
      <section class="card stack">
        <div class="bar">
          <h2 class="grow">Expression</h2>
          <button onClick=${downloadCodes}>Download source codes</button>
        </div>
        <${Table} columns=${ITEM_COLUMNS} rows=${set.expression.items} />
      </section>
    </div>
  `;
}

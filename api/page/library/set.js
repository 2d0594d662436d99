// One set exactly as it was saved or imported. Editing starts a draft and leaves it as it is.
import { call, download, useAction, useRead } from "../api.js";
import { startDraft } from "../builder/draft.js";
import { count, inRecords } from "../format.js";
import { Exports } from "../parts/exports.js";
import { Await, Failure, Notes } from "../parts/states.js";
import { Table } from "../parts/table.js";
import { html } from "../preact.js";
import { Findings } from "./findings.js";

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

export function ImportedSetView({ id }) {
  const read = useRead(`library/${id}`);
  const check = useRead(`library/${id}/check`);
  async function repair(edit) {
    const saved = await call("POST", `library/${id}/repairs`, { edits: [edit] });
    location.hash = `#/sets/${saved.set_id}`;
  }
  const body = ({ name, expression, notes, source, description }) => html`
    <${SetBody} set=${{ name, expression }} origin=${{ library: id }} ...${{ check, repair }}
      size=${check.data?.concepts} repairHint="A repair is saved in a copy of this set."
      top=${html`
        <p class="quiet">Imported from ${source}</p>
        ${description && html`<p>${description}</p>`}
        <${Notes} notes=${notes} />
      `} />
  `;
  return html`<${Await} read=${read}>${body}<//>`;
}

/** `repair` saves one edit. `size` is how many concepts the set holds, or held when it was saved. */
export function SetBody({ set, size, check, origin, repair, repairHint, actions, top, children }) {
  const [editing, downloading] = [useAction(), useAction()];
  const today = check.data;
  const facts = [
    count(set.expression.items.length, "item"),
    size !== undefined && count(size, "concept"),
    today && today.concepts !== size && `${count(today.concepts, "concept")} in today’s vocabulary`,
    today && `${inRecords(today.records)} here`,
  ];
  const named = { name: set.name, expression: set.expression };
  const downloadCodes = () => downloading.run(() => download("POST", "codes?format=csv", named));
  return html`
    <div class="view stack">
      <div class="bar title">
        <div class="grow name">
          <h1>${set.name}</h1>
          <p class="quiet" id="facts">${facts.filter(Boolean).join(" · ")}</p>
        </div>
        ${actions} <${Exports} load=${() => set} />
        <button class="primary" onClick=${() => editing.run(() => startDraft(origin))}>
          ${editing.busy ? "Opening…" : "Edit"}
        </button>
      </div>
      <${Failure} error=${editing.error} />
      ${top}
      <section class="card stack">
        <h2>Findings</h2>
        <${Await} read=${check} waiting="Auditing…">
          ${({ findings }) => html`<${Findings} ...${{ findings, repair }} hint=${repairHint} />`}
        <//>
      </section>
      ${children}
      <section class="card stack">
        <div class="bar">
          <h2 class="grow">Expression</h2>
          <button onClick=${downloadCodes}>Download source codes</button>
        </div>
        <${Failure} error=${downloading.error} />
        <${Table} columns=${ITEM_COLUMNS} rows=${set.expression.items} />
      </section>
    </div>
  `;
}

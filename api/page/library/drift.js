// What a new vocabulary, or new data, did to each set.
import { call, useAction, useRead } from "../api.js";
import { count, inRecords, number, records, site } from "../format.js";
import { Exports } from "../parts/exports.js";
import { Await, Failure } from "../parts/states.js";
import { Table } from "../parts/table.js";
import { html, useState } from "../preact.js";

const KINDS = {
  retired: "Retired",
  dropped: "No longer in the set",
  added: "New in the set",
  moved_domain: "Moved to another domain",
  code_dropped: "Source codes that left",
  code_added: "Source codes that joined",
  no_longer_recorded: "No longer recorded here",
  newly_recorded: "Newly recorded here",
};

function state(concept) {
  if (!concept) return html`<span class="quiet">Not in the vocabulary</span>`;
  const standing = !concept.valid ? "retired" : concept.standard ? "standard" : "not standard";
  return `${concept.domain}, ${standing}, ${inRecords(concept.records)}`;
}

const COLUMNS = [
  ["Concept", (change) => (change.new ?? change.old)?.name],
  ["Id", (change) => change.concept_id, "figure"],
  ["Before", (change) => state(change.old)],
  ["Now", (change) => state(change.new)],
];

export function DriftView() {
  const read = useRead("drift");
  const [open, setOpen] = useState(0);
  const body = (drift) => html`
    <p class="quiet">
      ${drift.old_snapshot === drift.new_snapshot && "There is no earlier snapshot yet. "}
      ${
        drift.old_vocabulary === drift.new_vocabulary
          ? `The vocabulary is ${drift.new_vocabulary}.`
          : `The vocabulary went from ${drift.old_vocabulary} to ${drift.new_vocabulary}.`
      }
      ${` ${number(drift.sets.length)} of ${count(drift.checked, "set")} changed.`}
      ${drift.sets.length > 0 && " No saved set is altered until you say so."}
    </p>
    ${drift.sets.map(
      (set, index) => html`
        <${SetDrift} key="${set.set_id} ${set.name}" set=${set} reload=${read.reload}
          isOpen=${index === open} toggle=${() => setOpen(index === open ? null : index)} />
      `,
    )}
  `;
  return html`
    <div class="view stack">
      <h1>What the last refresh changed</h1>
      <${Await} read=${read} waiting="Comparing every set…">${body}<//>
    </div>
  `;
}

function SetDrift({ set, isOpen, toggle, reload }) {
  const action = useAction();
  async function repair() {
    const { name, description } = (await call("GET", `sets/${set.set_id}`)).about;
    const repaired = { name, description, expression: set.repaired, base_version: set.version };
    await call("POST", `sets/${set.set_id}/versions`, repaired);
    reload();
  }
  const changes = ({ kind, total, concepts, records: affected }) => html`
    <h3>${KINDS[kind]}: ${count(total, "concept")}, ${inRecords(affected)}</h3>
    <${Table} columns=${COLUMNS} rows=${concepts} />
  `;
  const repairs = () => html`
    <h3>Proposed repairs</h3>
    <ul>${set.repairs.map(({ message }) => html`<li>${message}</li>`)}</ul>
    <div class="bar">
      ${
        set.set_id &&
        site.caller.may_write &&
        html`<button class="primary" onClick=${() => action.run(repair)}>
        Save the repairs as version ${set.version + 1}
      </button>`
      }
      <${Exports} set=${{ name: set.name, expression: set.repaired }} />
    </div>
    <${Failure} error=${action.error} />
  `;
  return html`
    <section class="card stack">
      <div class="bar">
        <h2 class="grow">
          <button class="link" aria-expanded=${isOpen} onClick=${toggle}>${set.name}</button>
        </h2>
        ${set.set_id && html`<a href="#/sets/${set.set_id}">Saved version ${set.version}</a>`}
        <span class="quiet">
          ${number(set.old_concepts)} → ${count(set.new_concepts, "concept")} ·${" "}
          ${records(set.old_records)} → ${inRecords(set.new_records)}
        </span>
      </div>
      ${isOpen && [set.changes.map(changes), set.repaired && repairs()]}
    </section>
  `;
}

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

/** Where a concept stood to the set, before and now, for the kinds of change that move it. */
const PLACES = { dropped: ["In", "Out"], added: ["Out", "In"] };
const placed = (place, concept) =>
  place && concept ? `${place}: ${state(concept)}` : state(concept);
const columnsOf = (kind) => [
  ["Concept", (change) => (change.new ?? change.old)?.name],
  ["Id", (change) => change.concept_id, "figure"],
  ["Before", (change) => placed(PLACES[kind]?.[0], change.old)],
  ["Now", (change) => placed(PLACES[kind]?.[1], change.new)],
];

export function DriftView() {
  const [isWhole, setIsWhole] = useState(false);
  const read = useRead(isWhole ? "drift?limit=1000000" : "drift");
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
        <${SetDrift} key=${set.set_id ?? set.address} set=${set} showAll=${() => setIsWhole(true)}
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

function SetDrift({ set, isOpen, toggle, showAll }) {
  const changes = ({ kind, total, concepts, records: affected }) => html`
    <h3>${KINDS[kind]}: ${count(total, "concept")}, ${inRecords(affected)}</h3>
    <${Table} columns=${columnsOf(kind)} rows=${concepts} />
    ${
      total > concepts.length &&
      html`<button class="link" onClick=${showAll}>
        These are the ${number(concepts.length)} most used. Show all ${number(total)}
      </button>`
    }
  `;
  return html`
    <section class="card stack">
      <div class="bar title">
        <h2 class="grow name">
          <button class="link" aria-expanded=${isOpen} onClick=${toggle}>${set.name}</button>
        </h2>
        ${
          set.set_id
            ? html`<a href="#/sets/${set.set_id}/versions/${set.version}">Saved version ${set.version}</a>`
            : html`<a href="#/library/${set.address}">Imported from ${set.source}</a>`
        }
        <span class="quiet">
          ${number(set.old_concepts)} → ${count(set.new_concepts, "concept")} ·${" "}
          ${records(set.old_records)} → ${inRecords(set.new_records)}
        </span>
      </div>
      <${Repairs} set=${set} isOpen=${isOpen} />
      ${isOpen && set.changes.map(changes)}
    </section>
  `;
}

function Repairs({ set, isOpen }) {
  const action = useAction();
  const proposed = set.repairs.map((repair) => repair.edit);
  const edits = set.keep_out ? [...proposed, set.keep_out] : proposed;
  // By position, since the report may be read again. Keeping out what joined is never assumed.
  const [flipped, setFlipped] = useState({});
  const isChosen = (at) => at < proposed.length !== Boolean(flipped[at]);
  const chosen = edits.filter((_, at) => isChosen(at));
  const path = set.set_id ? `sets/${set.set_id}/versions/${set.version}` : `library/${set.address}`;
  const save = () => action.run(() => call("POST", `${path}/repairs`, { edits: chosen }));

  if (action.done) {
    const { set_id, version, size } = action.done;
    return html`<p class="notice good" role="status">
      <span>
        Saved as <a href="#/sets/${set_id}">version ${version}${set.set_id ? "" : " of a copy"}</a>,
        with ${count(size, "concept")}. Its seeds, answers and notes are kept. It is not approved yet.
      </span>
    </p>`;
  }
  if (!isOpen) return null;
  const option = (edit, at) => html`
    <li><label>
      <input type="checkbox" checked=${isChosen(at)} disabled=${!site.caller.may_write}
        onChange=${() => setFlipped({ ...flipped, [at]: !flipped[at] })} /> ${edit.label}
    </label></li>
  `;
  const where = set.set_id ? `as version ${set.version + 1}` : "in a copy";
  const what = chosen.length ? `Save ${count(chosen.length, "repair")}` : "Accept it as it is now,";
  const mayAct = site.caller.may_write && Boolean(set.set_id || chosen.length);
  return html`
    ${edits.length > 0 && html`<ul class="rows scrolls">${edits.map(option)}</ul>`}
    <div class="bar title">
      ${mayAct && html`<button class="primary" onClick=${save}>${what} ${where}</button>`}
      ${
        set.repaired &&
        chosen.length === proposed.length &&
        chosen.every((edit) => edit !== set.keep_out) &&
        html`<${Exports} load=${() => ({ name: set.name, expression: set.repaired })} />`
      }
    </div>
    <${Failure} error=${action.error} />
  `;
}

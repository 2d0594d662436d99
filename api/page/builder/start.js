// The first screen: a seed, a pasted list or a file starts a draft.
import { call, useAction, useRead } from "../api.js";
import { ago, count } from "../format.js";
import { Failure, Loading, Notes } from "../parts/states.js";
import { html, useLayoutEffect, useRef, useState } from "../preact.js";
import { slim, startDraft } from "./draft.js";
import { ConceptSearch } from "./search.js";

/** A pasted list gives seeds to grow from. A file is a set, whose choices stand. */
function workFrom(set, wasPasted) {
  const { items } = set.expression;
  const isPlain = !items.some((it) => it.isExcluded || it.includeDescendants || it.includeMapped);
  const answers = set.rejected.map((concept_id) => ({ concept_id, accepted: false }));
  const name = wasPasted ? "" : set.name.slice(0, 500);
  if (!wasPasted || !isPlain) return { name, answers, expression: slim(set.expression) };
  const ids = items.map((item) => item.concept.CONCEPT_ID);
  return { name, answers, seeds: ids.filter((id) => !set.unknown_ids.includes(id)) };
}

export function Start() {
  const action = useAction();
  const recent = useRead("drafts");
  const [choices, setChoices] = useState([]);
  const [isOver, setIsOver] = useState(false);
  const search = useRef(null);
  const picker = useRef(null);
  useLayoutEffect(() => search.current.focus(), []);

  const begin = (work, name = work.name) => action.run(() => startDraft(work, { name }));
  const read = (bytes) =>
    action.run(async () => {
      setChoices([]);
      const filename = encodeURIComponent(bytes.name ?? "pasted text");
      const sets = await call("POST", `imports?filename=${filename}`, bytes);
      const found = sets.map((set) => ({ ...set, work: workFrom(set, !bytes.name) }));
      const [{ work, notes }] = found;
      if (found.length === 1 && !notes.length) await startDraft(work, { name: work.name });
      else setChoices(found);
    });
  const readText = (text) => read(new Blob([text]));

  function onDrag(event) {
    event.preventDefault();
    setIsOver(event.type === "dragover");
    if (event.type === "drop" && event.dataTransfer.files.length) read(event.dataTransfer.files[0]);
  }
  function onSubmit(event) {
    event.preventDefault();
    readText(event.target.list.value);
  }
  return html`
    <div class="start ${isOver ? "over" : ""}"
      onDragOver=${onDrag} onDragLeave=${onDrag} onDrop=${onDrag}>
      <div class="view narrow stack">
        <h1>Build a concept set</h1>
        <p class="quiet">
          Pick one concept to start from. You get the whole set, with a reason for each concept and
          a few questions where your judgement matters.
        </p>
        <${ConceptSearch} label="Seed concept" inputRef=${search} onList=${readText}
          placeholder="Type a disease, drug, procedure or code"
          onWords=${(name, concept) => begin({ name, seeds: [concept.concept_id] })}
          onPick=${(concept) => begin({ seeds: [concept.concept_id] }, concept.name)} />
        <div class="halves">
          <form class="card stack" onSubmit=${onSubmit}>
            <label class="field">
              Or paste ids or codes
              <textarea name="list" rows="3" required placeholder="E11.9, E11.65"></textarea>
            </label>
            <div><button>Start from this list</button></div>
          </form>
          <div class="card stack drop">
            <strong>Or drop a concept-set file here</strong>
            <p class="quiet">ATLAS JSON or zip, a cohort, CSV, Excel, FHIR or a code list.</p>
            <div><button onClick=${() => picker.current.click()}>Choose a file</button></div>
            <input type="file" hidden ref=${picker}
              onChange=${({ target }) => read(target.files[0]).then(() => (target.value = ""))} />
          </div>
        </div>
        ${action.busy && html`<${Loading} />`}
        <${Failure} error=${action.error} />
        ${choices.length > 1 && html`<h2>Which of these ${choices.length} sets?</h2>`}
        ${choices.map(
          (set) => html`
            <div class="card stack">
              <div class="bar">
                <strong>${set.name}</strong>
                <span class="quiet grow">${count(set.expression.items.length, "item")}</span>
                <button class="primary" onClick=${() => begin(set.work)}>Open</button>
              </div>
              <${Notes} notes=${set.notes} />
            </div>
          `,
        )}
        ${recent.data?.length > 0 && html`<${Recent} drafts=${recent.data} />`}
      </div>
    </div>
  `;
}

const Recent = ({ drafts }) => html`
  <h2>Pick up where you left off</h2>
  <ul class="rows">
    ${drafts.map(
      (draft) => html`
        <li>
          <a class="cut grow" href="#/drafts/${draft.id}">${draft.name || "Unnamed set"}</a>
          <span class="quiet">${ago(draft.changed_at)}</span>
        </li>
      `,
    )}
  </ul>
`;

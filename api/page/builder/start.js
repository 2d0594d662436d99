// The first screen: a seed, a pasted list or a file starts a draft.
import { call, useAction } from "../api.js";
import { andMore, count } from "../format.js";
import { Failure, Loading, Notes } from "../parts/states.js";
import { html, useLayoutEffect, useRef, useState } from "../preact.js";
import { slim, startDraft, startFromWords } from "./draft.js";
import { Recent } from "./recent.js";
import { ConceptSearch } from "./search.js";

/** The server's limit. A longer list is a set in itself. */
const MAX_SEEDS = 10_000;

/** A pasted list gives seeds to grow from. A file is a set, whose choices stand. */
function choiceOf(set, isFile) {
  const unknown = new Set(set.unknown_ids);
  const { items } = set.expression;
  const known = items.map((item) => item.concept).filter((it) => !unknown.has(it.CONCEPT_ID));
  const isPlain = !items.some((it) => it.isExcluded || it.includeDescendants || it.includeMapped);
  const work = { answers: set.rejected.map((concept_id) => ({ concept_id, accepted: false })) };
  if (!isFile && isPlain && known.length <= MAX_SEEDS) {
    work.seeds = known.map((concept) => concept.CONCEPT_ID);
  } else {
    work.expression = slim(set.expression);
  }
  const name = isFile ? set.name : andMore(known[0]?.CONCEPT_NAME ?? "Your list", known.length);
  // A file's name, such as "export (3)", labels the draft but must not steer the proposal.
  work.name = set.title?.slice(0, 500) ?? "";
  return { name: name.slice(0, 500), work, known: known.length, notes: set.notes };
}

export function Start() {
  const action = useAction();
  const [choices, setChoices] = useState([]);
  const [isOver, setIsOver] = useState(false);
  const search = useRef(null);
  const picker = useRef(null);
  useLayoutEffect(() => search.current.focus(), []);

  const begin = (work, name) => action.run(() => startDraft(work, { name }));
  // The server reads words by their meaning too, where the suggestions go by their spelling.
  const fromWords = (name) =>
    action.run(async () => {
      search.current.blur();
      await startFromWords(name);
    });
  const read = (bytes) =>
    action.run(async () => {
      setChoices([]);
      const filename = encodeURIComponent(bytes.name ?? "pasted text");
      const sets = await call("POST", `imports?filename=${filename}`, bytes);
      const found = sets.map((set) => choiceOf(set, bytes instanceof File));
      const [{ name, work, known, notes }] = found;
      if (found.length === 1 && known && !notes.length) await startDraft(work, { name });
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
  const opener = (work, name) =>
    html`<button class="primary" onClick=${() => begin(work, name)}>Open</button>`;
  const choice = ({ name, work, known, notes }) => html`
    <div class="card stack">
      <div class="bar">
        <strong>${name}</strong>
        <span class="quiet grow">
          ${known ? `${count(known, "concept")} found` : "None of it is in this vocabulary."}
        </span>
        ${known > 0 && opener(work, name)}
      </div>
      <${Notes} notes=${notes} />
    </div>
  `;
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
          onWords=${fromWords}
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
        ${choices.map(choice)}
        <${Recent} />
      </div>
    </div>
  `;
}

// The first screen: a name, a description, a seed, a pasted list or a file starts a draft.
import { useAction } from "../api.js";
import { Failure, Loading } from "../parts/states.js";
import { html, useLayoutEffect, useRef, useState } from "../preact.js";
import { draftFrom, startDraft } from "./draft.js";
import { Offer, offersIn } from "./offers.js";
import { Recent } from "./recent.js";
import { ConceptSearch } from "./search.js";

export function Start() {
  const action = useAction();
  const [offers, setOffers] = useState([]);
  const [isOver, setIsOver] = useState(false);
  const [search, picker] = [useRef(null), useRef(null)];
  useLayoutEffect(() => search.current.focus(), []);

  const begin = (origin) => action.run((isWanted) => startDraft(origin, isWanted), origin.name);
  const read = (sources, chosen, others = []) =>
    action.run(async (isWanted) => {
      setOffers(others);
      const found = [];
      for (const source of sources) found.push(...(await offersIn(source, chosen)));
      found.push(...others);
      const [{ origin, concepts, notes }, second] = found;
      const isPlain = !second && origin && concepts !== 0 && !notes.length;
      if (isWanted()) await (isPlain ? startDraft(origin, isWanted) : setOffers(found));
    }, sources[0]);
  const readText = (text) => read([text]);
  const readFiles = ([...files]) => files.length > 0 && read(files);

  function onDrag(event) {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    setIsOver(event.type === "dragover");
    if (event.type === "drop") readFiles(event.dataTransfer.files);
  }
  function onSubmit(event) {
    event.preventDefault();
    readText(event.target.list.value);
  }
  function card(offer, index) {
    const others = offers.filter(({ source }) => source !== offer.source);
    return html`<${Offer} key=${offer} ...${{ offer, begin }} isFirst=${index === 0}
      reread=${(chosen) => read([offer.source], chosen, others)} />`;
  }
  return html`
    <div class="start ${isOver ? "over" : ""}"
      onDragOver=${onDrag} onDragLeave=${onDrag} onDrop=${onDrag}>
      <div class="view narrow stack">
        <h1>Build a concept set</h1>
        <p class="quiet">
          Say what the set is of, and press Enter. You get the whole set, with a reason for each
          concept and a few questions where your judgement matters.
        </p>
        <${ConceptSearch} label="Name, codes or ids" inputRef=${search} wordsLabel="Start from"
          placeholder="Heart failure, excluding neonatal" onText=${readText}
          onPick=${({ name, concept_id }) => begin({ name, work: { seeds: [concept_id] } })} />
        ${action.busy && html`<p class="quiet" role="status">Working out the set…</p>`}
        <${Failure} error=${action.error} />
        ${offers.length > 1 && html`<h2>Which of these ${offers.length}?</h2>`}
        ${offers.map(card)}
        <div class="halves">
          <form class="card stack" onSubmit=${onSubmit}>
            <label class="field">
              Or paste codes, ids or a description
              <textarea name="list" rows="3" required placeholder="E11.9, E11.65"></textarea>
            </label>
            <div><button>Start from this</button></div>
          </form>
          <div class="card stack drop">
            <strong>Or drop concept-set files here</strong>
            <p class="quiet">ATLAS JSON or zip, a cohort, CSV, Excel, FHIR or a code list.</p>
            <div><button onClick=${() => picker.current.click()}>Choose files</button></div>
            <input type="file" multiple hidden ref=${picker}
              onChange=${({ target }) => (readFiles(target.files), (target.value = ""))} />
          </div>
        </div>
        <${Recent} />
      </div>
    </div>
  `;
}

/** `#/new?name=…&description=…` starts a draft from those words, in this address's place. */
export function NewDraft() {
  const action = useAction();
  const from = location.hash;
  const asked = new URLSearchParams(from.slice(from.indexOf("?")));
  const work = { name: asked.get("name") ?? "", description: asked.get("description") ?? "" };
  const begin = () =>
    action.run(async () => {
      const address = await draftFrom({ name: work.name, work });
      if (location.hash === from) location.replace(address);
    });
  useLayoutEffect(() => void begin(), []);
  if (!action.error) return html`<${Loading}>Working out the set…<//>`;
  return html`<${Failure} error=${action.error} retry=${begin}><a href="#/">Use other words</a><//>`;
}

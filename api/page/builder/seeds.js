// What the proposal grows from: the phenotype's name, seeds and a description.
import { useRead } from "../api.js";
import { count } from "../format.js";
import { useFirst } from "../parts/first.js";
import { Notes } from "../parts/states.js";
import { TextField } from "../parts/text-field.js";
import { html } from "../preact.js";
import { ConceptSearch } from "./search.js";

const AT_FIRST = 3;

export function Seeds({ draft, work, take, search }) {
  const [shown, more] = useFirst(work.seeds, AT_FIRST);
  const add = (step, clear) => (take({ kind: "seeds", ...step }), clear());
  const chip = (seed) => html`<${Seed} key=${seed} seed=${seed}
    remove=${() => take({ kind: "seeds", seeds: [seed], removed: true })} />`;
  const field = (name, maxlength, placeholder) => html`
    <${TextField} id=${name} ...${{ maxlength, placeholder }} value=${work[name]}
      onCommit=${(text, was) => take({ kind: "text", field: name, text, was })} />
  `;
  return html`
    <div class="seeds">
      <label class="quiet" for="name">Phenotype</label>
      <div class="chips">
        ${field("name", 500, "What the set is of")}
        ${work.grows_from > 0 && html`<span class="chip">A set of ${count(work.grows_from, "item")}</span>`}
        ${shown.map(chip)} ${more}
        <${ConceptSearch} label="Add a seed" placeholder="Add a seed…" inputRef=${search}
          wordsLabel="Add" prefersConcept onText=${(text, clear) => add({ text }, clear)}
          onPick=${(concept, clear) => add({ seeds: [concept.concept_id] }, clear)} />
      </div>
      <label class="quiet" for="description">What belongs</label>
      ${field("description", 20000, "Optional, in your own words, such as “excluding neonatal”")}
      <${Notes} notes=${draft.seedNotes} />
    </div>
  `;
}

function Seed({ seed, remove }) {
  const text = useRead(Number.isInteger(seed) && `concepts/${seed}`).data?.concept.name ?? seed;
  return html`
    <span class="chip">
      <span class="cut" title=${text}>${text}</span>
      <button class="link" aria-label="Remove ${text}" onClick=${remove}>×</button>
    </span>
  `;
}

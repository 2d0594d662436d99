// What the proposal grows from: the phenotype's name, seeds, a starting set, a description.
import { useRead } from "../api.js";
import { count } from "../format.js";
import { useFirst } from "../parts/first.js";
import { TextField } from "../parts/text-field.js";
import { html } from "../preact.js";
import { ConceptSearch } from "./search.js";

const AT_FIRST = 3;

export function Seeds({ work, change, search }) {
  const { name, seeds, expression } = work;
  const [shown, more] = useFirst(seeds, AT_FIRST);
  const add = ({ concept_id }) => change({ seeds: [...new Set([...seeds, concept_id])] });
  const remover = (seed) =>
    (seeds.length > 1 || expression) &&
    (() => change({ seeds: seeds.filter((it) => it !== seed) }));
  const chip = (seed) => html`<${Seed} key=${seed} seed=${seed} remove=${remover(seed)} />`;
  return html`
    <div class="seeds">
      <span class="quiet">Start from</span>
      <div class="chips">
        ${name && html`<${Chip} text="“${name}”" remove=${() => change({ name: "" })} />`}
        ${expression && html`<${Chip} text="A set of ${count(expression.items.length, "item")}" />`}
        ${shown.map(chip)} ${more}
        <${ConceptSearch} label="Add a seed" placeholder="Add a seed…"
          onPick=${add} inputRef=${search} />
      </div>
      <label class="quiet" for="description">What belongs</label>
      <${TextField} id="description" maxlength="20000" value=${work.description}
        placeholder="Optional, in your own words, such as “excluding neonatal”"
        onCommit=${(description) => change({ description })} />
    </div>
  `;
}

function Seed({ seed, remove }) {
  const read = useRead(Number.isInteger(seed) && `concepts/${seed}`);
  return html`<${Chip} text=${read.data?.concept.name ?? seed} remove=${remove} />`;
}

const Chip = ({ text, remove }) => html`
  <span class="chip">
    <span class="cut" title=${text}>${text}</span>
    ${remove && html`<button class="link" aria-label="Remove ${text}" onClick=${remove}>×</button>`}
  </span>
`;

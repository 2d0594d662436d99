import { count, inRecords, number } from "../format.js";
import { html } from "../preact.js";

const CUTS = { narrow: "Narrow", balanced: "Balanced", broad: "Broad" };

/** The set's size, and one slider from narrow to broad, with what each stop would propose. */
export function Breadth({ outline, work, take }) {
  const { cuts, follows } = outline;
  const names = Object.keys(CUTS);
  const size = (name) => count(cuts[name].concepts, "concept");
  const choose = (cut) => cut !== work.cut && take({ kind: "cut", cut });
  const stop = (name) => html`
    <span class=${name === work.cut ? "" : "quiet"} onClick=${() => choose(name)}
      title="${size(name)}, ${inRecords(cuts[name].records)}${follows ? "" : ", as suggested"}">
      ${CUTS[name]} ${number(cuts[name].concepts)}
    </span>
  `;
  return html`
    <div class="breadth">
      <p class="size">
        <strong id="size">${count(outline.concepts, "concept")}</strong>
        <span>${inRecords(outline.records)} here</span>
      </p>
      ${
        cuts[work.cut] &&
        html`<div>
        <input type="range" min="0" max=${names.length - 1} value=${names.indexOf(work.cut)}
          aria-label="Breadth" aria-valuetext="${CUTS[work.cut]}, ${size(work.cut)}"
          onInput=${(event) => choose(names[event.target.value])} />
        <div class="stops" aria-hidden="true">${names.map(stop)}</div>
        ${!follows && html`<div class="quiet caption">if all suggestions are taken</div>`}
      </div>`
      }
    </div>
  `;
}

import { count, inRecords, number } from "../format.js";
import { html } from "../preact.js";

const CUTS = { narrow: "Narrow", balanced: "Balanced", broad: "Broad" };

/** One slider from narrow to broad, with what each of its stops would give. */
export function Breadth({ cuts, cut, change }) {
  const names = Object.keys(CUTS);
  const size = (name) => count(cuts[name].concepts, "concept");
  return html`
    <div class="breadth">
      <p class="size">
        <strong id="size">${size(cut)}</strong>
        <span>${inRecords(cuts[cut].records)} here</span>
      </p>
      <div>
        <input type="range" min="0" max=${names.length - 1} value=${names.indexOf(cut)}
          aria-label="Breadth" aria-valuetext="${CUTS[cut]}, ${size(cut)}"
          onInput=${(event) => change({ cut: names[event.target.value] })} />
        <div class="stops" aria-hidden="true">
          ${names.map(
            (name) => html`
              <span class=${name === cut ? "" : "quiet"} onClick=${() => change({ cut: name })}
                title="${size(name)}, ${inRecords(cuts[name].records)}">
                ${CUTS[name]} ${number(cuts[name].concepts)}
              </span>
            `,
          )}
        </div>
      </div>
    </div>
  `;
}

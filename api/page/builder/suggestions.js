// What the model would change in a set that is data, and a library set of the same name.
import { number } from "../format.js";
import { html } from "../preact.js";

export function Suggestions({ draft }) {
  const { follows, joining, leaving, namesake, revision } = draft.view;
  const moves = Object.entries({ adding: joining, dropping: leaving })
    .filter(([, total]) => total)
    .map(([verb, total]) => `${verb} ${number(total)}`);
  // Steps that wait may change the suggestions, which the person has then not seen.
  const isUnsure = draft.outbox.state !== "kept" || draft.isReadOnly;
  const library = html`<a href="#/library/${namesake}">The library has a set of this name</a>`;
  if (follows && !moves.length) return namesake && html`<p class="namesake">${library}</p>`;
  return html`
    <p class="notice" id="suggestions-line">
      <span class="grow">
        This set changes only as you say.
        ${moves.length ? ` The model suggests ${moves.join(" and ")}.` : " Nothing is suggested."}
      </span>
      <button disabled=${isUnsure || !moves.length}
        onClick=${() => draft.take({ kind: "take", revision })}>Take all suggestions</button>
    </p>
  `;
}

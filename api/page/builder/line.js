// One concept of the hierarchy.
import { number, likelihood, records } from "../format.js";
import { AnswerTag } from "../parts/answers.js";
import { html } from "../preact.js";

export function standing({ section, member }) {
  if (section === "seeded") return member ? "in" : "left-out";
  return member ? "added" : "out";
}

export const STANDINGS = {
  in: { sign: "✓", text: "In the set" },
  added: { sign: "+", text: "Added to the set" },
  "left-out": { sign: "−", text: "Left out" },
  out: { sign: "", text: "Not included" },
};

export function Mark({ line }) {
  const { sign, text } = STANDINGS[standing(line)];
  return html`
    <span class="mark ${standing(line)}" role="img" aria-label=${text} title=${text}>${sign}</span>
  `;
}

export const Suggested = ({ line }) =>
  html`<span class="tag fresh">suggested to ${line.member ? "drop" : "add"}</span>`;

/** A row's place already shows what it is under, so another reason in its favour says more. */
function explain({ reasons, probability, depth }) {
  if (probability === null) return depth ? "goes with its branch" : "";
  const others = reasons.filter((reason) => !reason.startsWith("under "));
  const suffice = depth > 0 && others.length > 0 && !others[0].startsWith("but ");
  return (suffice ? others : reasons).join(" · ");
}

export function ConceptCells({ outline, line, twist, open, said, decide }) {
  const isFolded = open === false;
  const unlike = line.member ? line.below - line.members_below : line.members_below;
  const answers = said.filter((each) => each.accepted !== null);
  // An answer on the branch still holds for the rest of it, after one on the concept itself.
  const shown = new Set([answers.findLast((each) => each.branch), answers.at(-1)].filter(Boolean));
  const reasons = said.findLast((each) => each.note)?.note ?? (shown.size ? "" : explain(line));
  const button = (accepted, label, sign) => html`
    <button tabindex="-1" aria-label=${label} title="${label} (with Shift: the whole branch)"
      onClick=${(event) => decide(line.concept_id, accepted, event.shiftKey)}>${sign}</button>
  `;
  return html`
    <span class="concept ${standing(line)}">
      ${twist}<${Mark} line=${line} />
      <span class="cut" title=${line.name}>${line.name}</span>
      ${isFolded && html`<span class="tally" title="Concepts under it">${number(line.below)}</span>`}
      ${
        isFolded &&
        unlike > 0 &&
        html`<span class="tag ${line.member ? "bad" : "good"}">
        ${number(unlike)} ${line.member ? "left out" : "kept"}
      </span>`
      }
    </span>
    <span class="figure">
      ${
        line.probability !== null &&
        html`<span class="gauge" style=${{ "--share": line.probability }}></span>
        ${likelihood(line.probability, outline.calibrated)}`
      }
    </span>
    <span class="figure ${line.records ? "" : "quiet"}">${records(line.records)}</span>
    <span class="figure quiet">${line.descendant_records && number(line.descendant_records)}</span>
    <span class="why">
      ${line.suggested && html`<${Suggested} line=${line} />`}
      ${[...shown].map((answer) => html`<${AnswerTag} answer=${answer} />`)}
      <span class="cut quiet grow" title=${reasons}>${reasons}</span>
      <span class="actions">${button(true, "Accept", "✓")}${button(false, "Reject", "✕")}</span>
    </span>
  `;
}

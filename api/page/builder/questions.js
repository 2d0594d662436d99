import { inRecords, likelihood } from "../format.js";
import { html } from "../preact.js";
import { Mark } from "./line.js";

const SHOWN = 3;

/** The concepts whose answer would teach the model most. */
export function Questions({ outline, lines, questions, select, decide }) {
  function question(id, index) {
    const line = lines.get(id);
    const facts = [
      likelihood(line.probability, outline.calibrated),
      inRecords(line.records),
      ...line.reasons,
    ].join(" · ");
    const button = (accepted, label) => html`
      <button aria-label="${label}: ${line.name}" onClick=${() => decide(id, accepted)}>
        ${label} ${index === 0 && html`<kbd>${label[0]}</kbd>`}
      </button>
    `;
    return html`
      <li>
        <${Mark} line=${line} />
        <button class="link" onClick=${() => select(id)}>${line.name}</button>
        ${button(true, "Yes")} ${button(false, "No")}
        <div class="quiet" title=${facts}>${facts}</div>
      </li>
    `;
  }
  let advice = "Do these belong in the set?";
  if (outline.settled) advice = "More answers would change little.";
  if (!questions.length) advice = "Nothing left to ask. Save or export the set.";
  return html`
    <section class="questions" aria-labelledby="questions">
      <div class="bar">
        <h2 id="questions">Worth your look</h2>
        <span class="quiet">${advice}</span>
      </div>
      <ul class="rows">${questions.slice(0, SHOWN).map(question)}</ul>
    </section>
  `;
}

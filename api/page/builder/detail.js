// The selected concept: why it is in or out, the user's say on it, and its place in the vocabulary.
import { useRead } from "../api.js";
import { inRecords, likelihood, number, records } from "../format.js";
import { Await } from "../parts/states.js";
import { TextField } from "../parts/text-field.js";
import { html } from "../preact.js";
import { AnswerTag, Mark, STANDINGS, standing } from "./line.js";

const LONG_LIST = 8;
const OUTSIDE = { section: "nearby", member: false, probability: null, reasons: [] };

export function Detail({
  outline,
  lines,
  answers,
  selected,
  select,
  decide,
  note,
  setNote,
  withdraw,
}) {
  const read = useRead(`concepts/${selected}`);
  const line = lines.get(selected) ?? OUTSIDE;
  const answer = answers.get(selected);
  const reasons = line.reasons.map((text) => html`<li>${text}</li>`);

  const link = (concept) => html`
    <${Mark} line=${lines.get(concept.concept_id) ?? OUTSIDE} />
    <button class="link grow" onClick=${() => select(concept.concept_id)}>${concept.name}</button>
  `;
  const code = (concept) => html`
    <code title=${concept.vocabulary}>${concept.code}</code>
    <span class="grow">${concept.name} <span class="quiet">${concept.vocabulary}</span></span>
  `;
  const button = (label, accepted, branch) =>
    html`<button onClick=${() => decide(selected, accepted, branch)}>${label}</button>`;
  const branchButtons = [button("Accept branch", true, true), button("Reject branch", false, true)];

  const body = ({ concept, synonyms, parents, children, source_codes, maps_to }) => html`
    <h2>${concept.name}</h2>
    <p class="quiet">
      ${concept.concept_id} · ${concept.vocabulary} ${concept.code} · ${concept.domain}
      ${!concept.valid ? " · retired" : !concept.standard && " · not standard"}<br />
      ${inRecords(concept.records)}
      ${children.total > 0 && `, ${records(concept.descendant_records)} with descendants`}
    </p>
    <div class="bar">
      <${Mark} line=${line} /> <strong>${STANDINGS[standing(line)].text}</strong>
      ${!answer && line.probability !== null && likelihood(line.probability, outline.calibrated)}
      ${
        answer &&
        html`<${AnswerTag} answer=${answer} />
        <button class="link" onClick=${withdraw}>Withdraw</button>`
      }
    </div>
    ${!answer && line.reasons.length > 0 && html`<ul>${reasons}</ul>`}
    <div class="bar verdicts">
      ${button("Accept", true)} ${button("Reject", false)}
      ${children.total > 0 && branchButtons}
    </div>
    <${TextField} aria-label="Note" placeholder="Note on your answer (optional)" maxlength="5000"
      value=${note} onCommit=${setNote} />
    ${
      synonyms.length > 0 &&
      html`<p><span class="quiet">Also called </span>${synonyms.join("; ")}</p>`
    }
    <${Related} title="Maps to" list=${maps_to} draw=${link} />
    <${Related} title="Parents" list=${parents} draw=${link} />
    <${Related} title="Children" list=${children} draw=${link} />
    <${Related} title="Source codes" list=${source_codes} draw=${code} />
  `;
  return html`
    <section class="detail stack" aria-label="Selected concept">
      <${Await} read=${read}>${body}<//>
    </section>
  `;
}

function Related({ title, list: { total, concepts }, draw }) {
  if (!total) return null;
  const row = (concept) => html`
    <li>
      ${draw(concept)}<span class="figure quiet">${records(concept.descendant_records)}</span>
    </li>
  `;
  return html`
    <details open=${total <= LONG_LIST}>
      <summary>${title} <span class="tally">${number(total)}</span></summary>
      <ul class="rows">${concepts.map(row)}</ul>
      ${total > concepts.length && html`<p class="quiet">These are the most used.</p>`}
    </details>
  `;
}

// The selected concept: why it is in or out, the user's say on it, and its place in the vocabulary.
import { useRead } from "../api.js";
import { inRecords, likelihood, number, records, site } from "../format.js";
import { AnswerTag, isPersons } from "../parts/answers.js";
import { Await } from "../parts/states.js";
import { TextField } from "../parts/text-field.js";
import { html } from "../preact.js";
import { Mark, STANDINGS, Suggested, standing } from "./line.js";

const LONG_LIST = 8;
const OUTSIDE = { section: "nearby", member: false, probability: null, reasons: [] };

export function Detail({ draft, outline, lines, said: allSaid, selected, select, decide, take }) {
  const read = useRead(`concepts/${selected}`);
  const line = lines.get(selected) ?? OUTSIDE;
  const said = allSaid.get(selected) ?? [];
  const answer = said.findLast(isPersons);
  const own = ownNote(said, answer);
  const reasons = line.reasons.map((text) => html`<li>${text}</li>`);
  const step = (kind, more) => take({ kind, concept_id: selected, ...more });
  const saying = (each) =>
    (each.accepted !== null || (each !== own && each.note)) &&
    html`<p>
      ${each.accepted === null ? `${each.author}:` : html`<${AnswerTag} answer=${each} />`}
      ${each !== own && ` ${each.note}`}
    </p>`;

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

  const about = ({ concept, children }) => html`
    <p class="quiet">
      ${concept.concept_id} · ${concept.vocabulary} ${concept.code} · ${concept.domain}
      ${!concept.valid ? " · retired" : !concept.standard && " · not standard"}<br />
      ${inRecords(concept.records)}
      ${children.total > 0 && `, ${records(concept.descendant_records)} with descendants`}
    </p>
  `;
  const relatives = ({ synonyms, parents, children, source_codes, maps_to }) => html`
    ${
      synonyms.length > 0 &&
      html`<p><span class="quiet">Also called </span>${synonyms.join("; ")}</p>`
    }
    <${Related} title="Maps to" list=${maps_to} draw=${link} />
    <${Related} title="Parents" list=${parents} draw=${link} />
    <${Related} title="Children" list=${children} draw=${link} />
    <${Related} title="Source codes" list=${source_codes} draw=${code} />
  `;
  // The controls need nothing from the server, and nothing that arrives later moves them.
  return html`
    <section class="detail stack" aria-label="Selected concept">
      <h2>${line.name ?? read.data?.concept.name ?? `Concept ${selected}`}</h2>
      <fieldset class="stack" disabled=${draft.isReadOnly}>
        <div class="bar verdicts">
          ${button("Accept", true)} ${button("Reject", false)}
          ${(line.below > 0 || read.data?.children.total > 0) && branchButtons}
        </div>
        <${TextField} aria-label="Note" placeholder="Note (just type)" data-takes-words maxlength="5000"
          value=${own?.note ?? ""} onCommit=${(note) => step("note", { note })} />
        <div class="bar title">
          <${Mark} line=${line} /> <strong>${STANDINGS[standing(line)].text}</strong>
          ${!answer && line.probability !== null && likelihood(line.probability, outline.calibrated)}
          ${line.suggested && html`<${Suggested} line=${line} />`}
          ${answer && html`<button class="link" onClick=${() => step("withdraw")}>Withdraw</button>`}
        </div>
      </fieldset>
      ${said.map(saying)}
      ${!answer && line.reasons.length > 0 && html`<ul>${reasons}</ul>`}
      <${Await} read=${read}>${(found) => [about(found), relatives(found)]}<//>
    </section>
  `;
}

/** What holds the note that this person can edit: one that waits, their last answer, or a remark. */
function ownNote(said, answer) {
  const own = said.filter((each) => each.author === site.caller.name && !each.by_model);
  const waiting = own.findLast((each) => each.isWaiting && each.kind === "note");
  const remark = own.findLast((each) => each.accepted === null);
  return waiting ?? (own.includes(answer) && !answer.isWaiting ? answer : remark);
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

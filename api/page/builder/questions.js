import { inRecords, likelihood } from "../format.js";
import { isPersons } from "../parts/answers.js";
import { useKeys } from "../parts/keys.js";
import { html, useRef } from "../preact.js";
import { Mark } from "./line.js";

const SHOWN = 3;
/** A question that has been first for this long has been read. */
const READ_MILLISECONDS = 400;

/** The best questions, except that one which the person may be about to answer keeps its place. */
function useSteady(best, isOpen, isPointedAt) {
  const last = useRef({ ids: [], since: 0 }).current;
  const isRead = performance.now() - last.since > READ_MILLISECONDS;
  const held = last.ids.slice(0, isPointedAt ? SHOWN : isRead ? 1 : 0).filter(isOpen);
  const ids = [...new Set([...held, ...best.filter(isOpen)])].slice(0, SHOWN);
  if (ids[0] !== last.ids[0]) last.since = performance.now();
  return (last.ids = ids);
}

/** The suggestions, and the concepts whose answer would teach the model most. */
export function Questions({ draft, outline, lines, said, select, decide }) {
  const pane = useRef(null);
  const isOpen = (id) => lines.has(id) && !said.get(id)?.some(isPersons);
  const questions = useSteady(outline.questions, isOpen, pane.current?.matches(":hover"));
  const first = (accepted) => () => questions.length > 0 && decide(questions[0], accepted);
  useKeys({ y: first(true), n: first(false) });

  function question(id, index) {
    const line = lines.get(id);
    const facts = [
      line.suggested && `suggested to ${line.member ? "drop" : "add"}`,
      line.probability !== null && likelihood(line.probability, outline.calibrated),
      inRecords(line.records),
      ...line.reasons,
    ]
      .filter(Boolean)
      .join(" · ");
    const button = (accepted, label) => html`
      <button aria-label="${label}: ${line.name}" disabled=${draft.isReadOnly}
        aria-keyshortcuts=${index === 0 ? label[0] : null} onClick=${() => decide(id, accepted)}>
        ${label}
      </button>
    `;
    return html`
      <li key=${id}>
        <${Mark} line=${line} />
        <button class="link" onClick=${() => select(id)}>${line.name}</button>
        ${button(true, "Yes")} ${button(false, "No")}
        <div class="quiet" title=${facts}>${facts}</div>
      </li>
    `;
  }
  let advice = "Do these belong in the set?";
  if (outline.settled && !outline.joining && !outline.leaving) {
    advice = "More answers would change little.";
  }
  if (!questions.length) advice = "Nothing left to ask. Save or export the set.";
  return html`
    <section class="questions" aria-labelledby="questions" ref=${pane}>
      <div class="bar">
        <h2 id="questions">Worth your look</h2>
        <span class="quiet">${advice}</span>
      </div>
      <ul class="rows">${questions.map(question)}</ul>
    </section>
  `;
}

// Answers that give one wording different classes, and the click that settles them.
import { count, number } from "../format.js";
import { html } from "../preact.js";
import { NO_CLASS } from "./project.js";
import { changesOf } from "./unsent.js";

const SHOWN = 3;

export function Contradictions({ project }) {
  const changes = changesOf(project.outbox.waiting);
  const isSettling = ({ answers }) => changes.get(answers[0].row)?.step.kind === "settle";
  const open = project.contradictions.filter((each) => !isSettling(each));
  if (!open.length) return null;
  const more = project.contradicted - (project.contradictions.length - open.length) - SHOWN;

  function contradiction({ description, answers }) {
    // The last answer for a row is the one that stands.
    const standing = new Map(answers.map((each) => [each.row, each.class ?? ""]));
    const settle = (name) => [...standing].map(([row, own]) => [row, name ?? own]);
    const option = ([name, given]) => {
      const authors = [...new Set(given.map((each) => each.author || "the file"))].join(", ");
      const which = given.length > 1 ? count(given.length, "answer") : given[0].variable_id;
      return html`
        <button class="option" onClick=${() => project.answer(settle(name), "settle")}>
          <span class="grow cut">${name || NO_CLASS}</span>
          <span class="quiet cut">${which}, by ${authors}</span>
        </button>
      `;
    };
    return html`
      <div class="stack" key=${answers[0].row}>
        <p>“${description}” has different answers. Which holds?</p>
        ${[...Map.groupBy(answers, (each) => each.class ?? "")].map(option)}
        ${
          new Set(standing.values()).size > 1 &&
          html`<button class="link" onClick=${() => project.answer(settle(), "settle")}>
            They differ: keep each as it is
          </button>`
        }
      </div>
    `;
  }
  return html`
    <section class="card stack mapping-contradictions">
      <h2>Contradictions</h2>
      ${open.slice(0, SHOWN).map(contradiction)}
      ${more > 0 && html`<p class="quiet">${number(more)} more follow.</p>`}
    </section>
  `;
}

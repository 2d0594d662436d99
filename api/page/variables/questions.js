// The question that teaches most, with the contradictions and the progress beside it.
import { count, number, percent } from "../format.js";
import { useKeys } from "../parts/keys.js";
import { Notes } from "../parts/states.js";
import { html, useLayoutEffect, useState } from "../preact.js";
import { ClassField } from "./class-field.js";
import { Contradictions } from "./contradictions.js";
import { NO_CLASS } from "./project.js";
import { changesOf } from "./unsent.js";

/** How long the server may take to choose the next question, before the next known one is asked. */
const PATIENCE_MILLISECONDS = 700;
const DIGITS = ["1", "2", "3", "4", "5"];
const LARGEST_CLASSES = 8;

/** The question holds still until this person acts, so that no key answers another. */
function useAsked({ question, later_questions, outbox, turn }) {
  function next() {
    const dealtWith = changesOf(outbox.waiting);
    return [question, ...later_questions].find((each) => each && !dealtWith.has(each.row));
  }
  const [shown, setShown] = useState(() => ({ turn, asked: next() }));
  const [overdueTurn, setOverdueTurn] = useState();
  useLayoutEffect(() => {
    const timer = setTimeout(() => setOverdueTurn(turn), PATIENCE_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [turn]);
  useLayoutEffect(() => {
    const isReady = outbox.state !== "sending" || overdueTurn === turn;
    const isDue = shown.turn !== turn || (!shown.asked && next());
    if (isReady && isDue) setShown({ turn, asked: next() });
  });
  return [shown.asked, shown.turn !== turn];
}

export function Questions({ project, showRows }) {
  const [asked, isWaiting] = useAsked(project);
  useKeys({ u: () => project.reverse("undo"), "shift+u": () => project.reverse("redo") });
  const none = project.outbox.waiting.length
    ? "The next question comes when the server has your answers."
    : "Every variable is answered. Export the mapping.";
  return html`
    <div class="mapping-halves">
      ${
        asked
          ? html`<${Question} project=${project} asked=${asked} isWaiting=${isWaiting} />`
          : html`<p class="card">${none}</p>`
      }
      <div class="stack">
        <${Contradictions} project=${project} />
        <${Progress} project=${project} showRows=${showRows} />
        <${Notes} notes=${project.notes} />
        <${Columns} project=${project} />
      </div>
    </div>
  `;
}

function Question({ project, asked, isWaiting }) {
  const [text, setText] = useState();
  const { row, variable_id, name, description, study, suggestions } = asked;
  const field = () => document.getElementById("another-class");
  const answer = (label) => isWaiting || project.answer([[row, label]]);
  const skip = () => isWaiting || project.take({ kind: "skip", rows: [row] });
  const suggested = (index) => () => suggestions[index] && answer(suggestions[index].class);
  useKeys({
    ...Object.fromEntries(DIGITS.map((digit, index) => [digit, suggested(index)])),
    ...{ 0: () => answer(""), s: skip, "/": () => field().focus() },
  });
  function pick(label) {
    if (isWaiting) return;
    answer(label);
    setText(undefined);
    field().blur();
  }
  const choice = (each, index) => html`
    <button class="option" onClick=${suggested(index)}>
      <kbd>${DIGITS[index]}</kbd>
      <span class="grow cut">${each.class}</span>
      <span class="quiet">${percent(each.confidence)}</span>
    </button>
  `;
  const source = [...new Set([variable_id, name, study])].filter(Boolean);
  const onlySkipped = project.answered + project.skipped === project.variables;
  return html`
    <section class="card stack mapping-question" aria-busy=${isWaiting}>
      <h2>
        Which class is this variable?
        ${onlySkipped && html` <span class="tag">Only skipped ones are left</span>`}
      </h2>
      <div aria-live="polite">
        <p class="quiet" id="variable">${source.join(" · ")}</p>
        <p class="wording">${description}</p>
      </div>
      <div class="bar">
        <${ClassField} id="another-class" classes=${project.classes} text=${text} onText=${setText}
          onPick=${pick} aria-label="Another class" placeholder="Find or start a class (press /)"
          onKeyDown=${(event) => event.key === "Escape" && event.target.blur()} />
        <button onClick=${() => answer("")}><kbd>0</kbd> ${NO_CLASS}</button>
        <button onClick=${skip}><kbd>S</kbd> Skip</button>
      </div>
      ${suggestions.map(choice)}
    </section>
  `;
}

function Progress({ project, showRows }) {
  const size = (each) => each.answered + each.predicted;
  const largest = project.progress.toSorted((a, b) => size(b) - size(a)).slice(0, LARGEST_CLASSES);
  const line = (each) => html`
    <li key=${each.class}>
      <button class="link grow" onClick=${() => showRows({ class: each.class ?? "none" })}>
        ${each.class ?? NO_CLASS}
      </button>
      <span class="quiet whole">${number(each.answered)} answered of ${number(size(each))}</span>
    </li>
  `;
  return html`
    <section class="card">
      <h2>Largest classes</h2>
      <ul class="rows">${largest.map(line)}</ul>
      ${
        project.skipped > 0 &&
        html`<button class="link" onClick=${() => showRows({ status: "skipped" })}>
          ${count(project.skipped, "skipped variable")}
        </button>`
      }
    </section>
  `;
}

function Columns({ project }) {
  const [isNew] = useState(project.revision <= 1);
  if (!project.columns.length) return null;
  return html`
    <details class="card" open=${isNew}>
      <summary>How the files were read</summary>
      ${project.columns.map((text) => html`<p class="quiet">${text}</p>`)}
    </details>
  `;
}

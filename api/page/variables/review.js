// One mapping project: the next question, progress by class, and the mapping so far.
import { call, download, useAction, useRead } from "../api.js";
import { startFromWords } from "../builder/draft.js";
import { count, number, percent } from "../format.js";
import { useKeys } from "../parts/keys.js";
import { Await, Failure, Notes } from "../parts/states.js";
import { Table } from "../parts/table.js";
import { html, useEffect, useRef, useState } from "../preact.js";
import { NewClasses } from "./new-classes.js";

const EXPORTS = { csv: "CSV", xlsx: "Excel", usagi: "Usagi" };
const PAGE_ROWS = 50;
const NO_CLASS = "No class";

export function ProjectView({ id }) {
  const path = `variables/projects/${id}`;
  const read = useRead(path);
  const body = (first) => html`<${Project} path=${path} first=${first} />`;
  return html`<${Await} read=${read} waiting="Opening the project…">${body}<//>`;
}

function Project({ path, first }) {
  const [review, setReview] = useState(first);
  const action = useAction();
  // A key pressed while the next question is on its way must not answer this one again.
  const send = (...request) => action.busy || action.run(() => call(...request).then(setReview));
  const answer = (variable_id, name) =>
    send("POST", `${path}/answers`, { variable_id, class: name });
  const answerAsked = (name) => answer(review.question.variable_id, name);
  const undo = () => review.answered > 0 && send("DELETE", `${path}/answers/last`);
  const save = (format) => action.run(() => download("GET", `${path}/export?format=${format}`));
  const remove = () =>
    confirm(`Delete “${review.name}” and its answers for good?`) &&
    action.run(() => call("DELETE", path).then(() => (location.hash = "#/variables")));
  async function buildSet(name) {
    await startFromWords(name);
  }
  useKeys({ u: undo, "ctrl+z": undo });

  return html`
    <div class="view stack">
      <div class="bar title">
        <div class="grow">
          <h1>${review.name}</h1>
          <p class="quiet" role="status">
            ${number(review.answered)} answered of ${count(review.variables, "variable")}
          </p>
        </div>
        <button onClick=${remove}>Delete</button>
        <button disabled=${!review.answered} onClick=${undo}>Undo <kbd>U</kbd></button>
        ${Object.entries(EXPORTS).map(
          ([format, label]) => html`<button onClick=${() => save(format)}>Export ${label}</button>`,
        )}
      </div>
      <${Failure} error=${action.error} />
      <${Notes} notes=${review.notes} />
      ${review.contradictions.map((each) => html`<${Contradiction} ...${each} answer=${answer} />`)}
      <div class="review">
        ${
          review.question
            ? html`<${Question} ...${review} answer=${answerAsked} />`
            : html`<p class="card">Nothing is left to ask. Export the mapping.</p>`
        }
        <${Progress} progress=${review.progress}
          buildSet=${(name) => action.run(() => buildSet(name))} />
      </div>
      <${NewClasses} path=${path} answer=${answer} />
      <${Mapping} path=${path} review=${review} answer=${answer} />
      <datalist id="classes">
        ${review.classes.map((known) => html`<option value=${known} />`)}
      </datalist>
    </div>
  `;
}

function Question({ question, answer }) {
  const other = useRef(null);
  const { variable_id, name, description, study, suggestions } = question;
  const source = [...new Set([variable_id, name, study])].filter(Boolean);
  const choices = suggestions
    .filter((each) => each.class !== null)
    .map((each, index) => ({ ...each, key: `${index + 1}` }));
  choices.push({ class: null, key: "0" });
  useKeys({
    ...Object.fromEntries(choices.map((choice) => [choice.key, () => answer(choice.class)])),
    "/": () => other.current.focus(),
  });

  function onSubmit(event) {
    event.preventDefault();
    const typed = other.current.value.trim();
    if (!typed) return;
    answer(typed);
    event.target.reset();
    other.current.blur();
  }
  const button = (choice) => html`
    <button class="choice" onClick=${() => answer(choice.class)}>
      <kbd>${choice.key}</kbd>
      <span class="grow cut">${choice.class ?? "It belongs to no class"}</span>
      ${choice.class && html`<span class="quiet">${percent(choice.confidence)}</span>`}
    </button>
  `;
  return html`
    <section class="card stack">
      <h2>Which class is this variable?</h2>
      <div aria-live="polite">
        <p class="quiet" id="variable">${source.join(" · ")}</p>
        <p class="asked">${description}</p>
      </div>
      ${choices.map(button)}
      <form class="bar" onSubmit=${onSubmit}>
        <input class="grow" list="classes" ref=${other} aria-label="Another class" maxlength="200"
          placeholder="Another class, or a new one (press /)" autocomplete="off" />
        <button>Answer</button>
      </form>
    </section>
  `;
}

function Contradiction({ description, answers, answer }) {
  const option = ({ variable_id, class: name }) =>
    html`<button onClick=${() => answer(variable_id, name)}>${name ?? NO_CLASS}</button>`;
  return html`
    <div class="notice bad">
      “${description}” has different answers. Which holds? ${answers.map(option)}
    </div>
  `;
}

function Progress({ progress, buildSet }) {
  const size = (row) => row.answered + row.predicted;
  const largestFirst = progress.toSorted((a, b) => size(b) - size(a));
  const name = (row) =>
    row.class === null
      ? NO_CLASS
      : html`<button class="link" title="Build a concept set for it"
          onClick=${() => buildSet(row.class)}>
          ${row.class}
        </button>`;
  const columns = [
    ["Class", name],
    ["Answered", (row) => number(row.answered), "figure"],
    ["Predicted", (row) => number(row.predicted), "figure"],
  ];
  return html`
    <section class="card stack">
      <h2>Progress by class</h2>
      <div class="scrolls"><${Table} columns=${columns} rows=${largestFirst} /></div>
    </section>
  `;
}

function Mapping({ path, review, answer }) {
  const [offset, setOffset] = useState(0);
  const read = useRead(`${path}/mapping?offset=${offset}&limit=${PAGE_ROWS}`);
  useEffect(read.reload, [review]);
  const correctable = (row) => html`
    <input key=${`${row.variable_id} ${row.class}`} list="classes" maxlength="200"
      aria-label="Class of ${row.variable_id}" placeholder=${NO_CLASS} autocomplete="off"
      defaultValue=${row.class ?? ""}
      onChange=${(event) => answer(row.variable_id, event.target.value.trim() || null)} />
  `;
  const columns = [
    ["Variable", (row) => row.name || row.variable_id, "whole"],
    ["Description", (row) => row.description],
    ["Class", correctable],
    ["Confidence", (row) => (row.answered ? "answered" : percent(row.confidence)), "figure"],
  ];
  const body = ({ total, rows }) => html`
    <div class="bar">
      <h2>The mapping so far</h2>
      <span class="quiet grow">Correct a class to answer for its variable.</span>
      <span class="quiet">
        ${number(offset + 1)}–${number(offset + rows.length)} of ${number(total)}
      </span>
      <button disabled=${!offset} onClick=${() => setOffset(offset - PAGE_ROWS)}>Previous</button>
      <button disabled=${offset + PAGE_ROWS >= total} onClick=${() => setOffset(offset + PAGE_ROWS)}>
        Next
      </button>
    </div>
    <${Table} columns=${columns} rows=${rows} />
  `;
  return html`<section class="card stack"><${Await} read=${read}>${body}<//></section>`;
}

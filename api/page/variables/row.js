// One variable in the table, whose class is corrected by typing.
import { percent, site } from "../format.js";
import { html, useLayoutEffect, useRef, useState } from "../preact.js";
import { ClassField, classNamed } from "./class-field.js";
import { NO_CLASS } from "./project.js";

export function Row({ project, variable, selection, text, onText }) {
  const { row, variable_id, name, description, status } = variable;
  const label = variable.class ?? "";
  const title = name || variable_id;
  const isSelected = selection.has(row);
  const { outbox } = project;
  const isRefused = outbox.state === "refused" && outbox.waiting[0] === variable.step;
  const classCell = project.mayWrite
    ? html`<${ClassCell} ...${{ project, variable, text, onText }} />`
    : label || html`<span class="quiet">${NO_CLASS}</span>`;

  function actions() {
    const act = (word, onClick) =>
      html`<button key=${word} aria-label="${word} ${title}" onClick=${onClick}>${word}</button>`;
    const take = (kind) => () => project.take({ kind, rows: [row] });
    if (text !== undefined) {
      const known = classNamed(text, project.classes);
      const keep = () => (project.answer([[row, known ?? text.trim()]]), onText(undefined));
      return [act(known === undefined ? "Start class" : "Keep", keep), act("Drop", () => onText())];
    }
    const confirm = act("Confirm", () => project.answer([[row, label]], "confirm"));
    // Each button keeps its place, so that a second click finds no other there.
    if (status === "answered") return [html`<span />`, act("Clear", take("clear"))];
    return [
      confirm,
      status === "skipped" ? act("Clear", take("clear")) : act("Skip", take("skip")),
    ];
  }
  return html`
    <tr class=${isSelected ? "selected" : ""}>
      ${
        project.mayWrite &&
        html`<td class="tick">
          <input type="checkbox" aria-label="Select ${title}" checked=${isSelected}
            disabled=${!selection.isOpen} onClick=${(event) => selection.toggle(row, event.shiftKey)} />
        </td>`
      }
      <td class="by-name" title=${[variable_id, variable.study].filter(Boolean).join(" · ")}>${title}</td>
      <td class="by-description">${description}</td>
      <td class="by-class">
        ${classCell} ${isRefused && html`<p class="refused">${outbox.error.message}</p>`}
      </td>
      <td class="by-confidence">${standing(project, variable, text)}</td>
      ${project.mayWrite && html`<td class="acts"><div>${actions()}</div></td>`}
    </tr>
  `;
}

function standing({ outbox, classes }, { status, confidence, author, step }, text) {
  const tag = (words, kind = "") =>
    html`<span class="tag cut ${kind}" title=${words}>${words}</span>`;
  if (text !== undefined) return tag("not kept");
  if (outbox.waiting.includes(step)) {
    return outbox.state === "sending" ? tag("keeping…") : tag("not kept yet", "bad");
  }
  if (status === "answered") {
    return tag(author && author !== site.caller.name ? `by ${author}` : "answered", "good");
  }
  if (status !== "predicted") return tag(status === "skipped" ? "skipped" : "from the file");
  if (!classes.length || step) return "–";
  if (confidence !== null) return percent(confidence);
  return html`<span class="quiet" title="Answer more questions to find out">unknown</span>`;
}

function ClassCell({ project, variable, text, onText }) {
  const { row, status, step } = variable;
  const label = variable.class ?? "";
  /** The class when the box was entered. A new prediction must not replace it under the cursor. */
  const [held, hold] = useState();
  const shown = held === undefined || status === "answered" ? label : held;
  const isPicked = useRef(false);
  const id = `class-of-${row}`;
  useLayoutEffect(() => {
    isPicked.current = false;
    if (held !== undefined && text === undefined) document.getElementById(id).select();
  }, [shown, text === undefined]);
  // Undoing the answer leaves the box to the model again.
  useLayoutEffect(() => hold((now) => (now === undefined ? now : label)), [status, step]);

  function pick(name) {
    isPicked.current = true;
    if (status !== "answered" || name !== label) project.answer([[row, name]]);
    onText(undefined);
  }
  function move(event, side) {
    const box = event.target
      .closest("tr")
      [`${side}ElementSibling`]?.querySelector("[role=combobox]");
    if (!box) return;
    event.preventDefault();
    box.focus();
  }
  function onKeyDown(event) {
    const { key, shiftKey } = event;
    if (key === "Enter" && text !== undefined) return pick("");
    if (key === "Enter" && status !== "answered") project.answer([[row, shown]], "confirm");
    if (key === "Enter" || key === "ArrowDown" || (key === "Tab" && !shiftKey)) move(event, "next");
    if (key === "ArrowUp") move(event, "previous");
    if (key.toLowerCase() === "z" && (event.ctrlKey || event.metaKey) && text === undefined) {
      event.preventDefault();
      project.reverse(shiftKey ? "redo" : "undo");
    }
  }
  /** The first click selects the whole name, as Tab does, so that typing replaces it. */
  function onMouseDown(event) {
    if (text !== undefined || (event.detail < 2 && document.activeElement === event.target)) return;
    event.preventDefault();
    event.target.focus();
    event.target.select();
  }
  function onBlur() {
    hold(undefined);
    const named = text === undefined ? text : classNamed(text, project.classes);
    // Turning to another window is no sign that the name is complete.
    if (named !== undefined && !isPicked.current && document.hasFocus()) pick(named);
  }
  return html`
    <${ClassField} ...${{ id, text, onText, onKeyDown, onMouseDown, onBlur }} classes=${project.classes}
      value=${shown} onPick=${pick} picksOnTab placeholder=${NO_CLASS}
      aria-label="Class of ${variable.variable_id}"
      onFocus=${(event) => (hold(label), text === undefined && event.target.select())} />
  `;
}

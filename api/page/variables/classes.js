// The classes: their variables, their concept sets, and renaming, merging and deleting them.
import { count, number } from "../format.js";
import { html, useLayoutEffect, useRef, useState } from "../preact.js";
import { classNamed } from "./class-field.js";
import { NewClasses } from "./new-classes.js";
import { NO_CLASS } from "./project.js";

function setAddress(name, description = "") {
  return `#/new?name=${encodeURIComponent(name)}&description=${encodeURIComponent(description)}`;
}

export function Classes({ project, showRows }) {
  const progress = new Map(project.progress.map((each) => [each.class ?? "", each]));
  const line = (name) => html`
    <${ClassLine} key=${name} ...${{ project, name, showRows }} sizes=${progress.get(name)} />
  `;
  return html`
    <div class="stack">
      ${project.mayWrite && html`<${NewClasses} project=${project} />`}
      <section class="card mapping-classes">
        <h2>${count(project.classes.length, "class", "classes")}</h2>
        <ul class="rows">${[...project.classes, ""].map(line)}</ul>
      </section>
    </div>
  `;
}

function ClassLine({ project, name, sizes, showRows }) {
  const [editing, setEditing] = useState();
  const description = new Map(Object.entries(project.descriptions)).get(name);
  if (editing) {
    const close = () => setEditing(undefined);
    return html`<li><${Change} ...${{ project, name, close }} kind=${editing} /></li>`;
  }
  const act = (word, onClick) =>
    html`<button aria-label="${word} ${name}" onClick=${onClick}>${word}</button>`;
  const answers = sizes?.answered ? ` and its ${count(sizes.answered, "answer")}, by anyone` : "";
  const remove = () =>
    confirm(`Delete the class “${name}”${answers}? This can be undone.`) &&
    project.take({ kind: "delete", old: name });
  return html`
    <li>
      <button class="link grow" title=${description} onClick=${() => showRows({ class: name || "none" })}>
        ${name || NO_CLASS}
      </button>
      ${
        sizes
          ? html`<span class="quiet whole">
              ${number(sizes.answered)} answered of ${number(sizes.answered + sizes.predicted)}
            </span>`
          : html`<span class="tag">not kept yet</span>`
      }
      ${
        name &&
        html`<span class="bar">
          <a href=${setAddress(name, description)} aria-label="Concept set for ${name}">Concept set</a>
          ${
            project.mayWrite && [
              act("Rename", () => setEditing("rename")),
              project.classes.length > 1 && act("Merge", () => setEditing("merge")),
              act("Delete", remove),
            ]
          }
        </span>`
      }
    </li>
  `;
}

/** Renaming to the name of another class is merging, and the button says so. */
function Change({ project, name, kind, close }) {
  const [text, setText] = useState(kind === "rename" ? name : "");
  const field = useRef();
  useLayoutEffect(() => (field.current.focus(), field.current.select?.()), []);
  const others = project.classes.filter((other) => other !== name);
  const into = text.trim() ? classNamed(text, others) : undefined;
  const isMerge = into !== undefined;

  function onSubmit(event) {
    event.preventDefault();
    const question = `Merge “${name}” into “${into || NO_CLASS}”?`;
    if (isMerge && kind === "rename" && !confirm(question)) return;
    if (isMerge) project.take({ kind: "merge", old: name, new: into || NO_CLASS });
    else if (text.trim() !== name) project.take({ kind: "rename", old: name, new: text.trim() });
    close();
  }
  const shared = { ref: field, value: text, onInput: (event) => setText(event.target.value) };
  return html`
    <form class="bar grow" onSubmit=${onSubmit} onKeyDown=${({ key }) => key === "Escape" && close()}>
      <label class="bar grow">
        ${kind === "rename" ? `Rename “${name}” to` : `Merge “${name}” into`}
        ${
          kind === "rename"
            ? html`<input class="grow" maxlength="200" autocomplete="off" ...${shared} />`
            : html`<select class="grow" ...${shared}>
                <option value="">Choose a class</option>
                ${others.map((other) => html`<option value=${other}>${other}</option>`)}
              </select>`
        }
      </label>
      <button class="primary" disabled=${!text.trim()}>
        ${isMerge || kind === "merge" ? "Merge" : "Rename"}
      </button>
      <button type="button" onClick=${close}>Cancel</button>
    </form>
  `;
}

// Groups of similar variables that no class took, each of which can start a class.
import { call, useAction } from "../api.js";
import { count } from "../format.js";
import { Failure, Loading } from "../parts/states.js";
import { html, useState } from "../preact.js";
import { classNamed } from "./class-field.js";

export function NewClasses({ project }) {
  const [groups, setGroups] = useState(null);
  const action = useAction();
  const find = () =>
    action.run(async () => {
      await project.whenKept();
      setGroups(await call("GET", `${project.path}/new-classes`));
    });
  const line = (group) => html`<${Group} key=${group.rows.join()} ...${{ project, group }} />`;
  return html`
    <section class="card stack mapping-classes">
      <div class="bar">
        <h2>New classes</h2>
        <span class="quiet grow">Groups of similar variables that have no class and no answer.</span>
        <button disabled=${action.busy} onClick=${find}>Suggest classes</button>
      </div>
      ${action.busy && html`<${Loading}>Looking for groups…<//>`}
      <${Failure} error=${action.error} />
      ${groups?.length === 0 && html`<p class="quiet">No group is left.</p>`}
      ${groups?.length > 0 && html`<ul class="rows groups">${groups.map(line)}</ul>`}
    </section>
  `;
}

/** It keeps its place once it is taken, so that no other slides under the pointer. */
function Group({ project, group }) {
  const [text, setText] = useState(group.name);
  const [key, setKey] = useState();
  const isWaiting = project.outbox.waiting.some((step) => step.key === key);
  const isTaken = isWaiting || project.undoable.some((step) => step.key === key);
  const known = classNamed(text, project.classes);

  function onSubmit(event) {
    event.preventDefault();
    if (isTaken || !text.trim()) return;
    project.answer(
      group.rows.map((row) => [row, known ?? text.trim()]),
      "confirm",
    );
    setKey(project.outbox.waiting.at(-1).key);
  }
  const verb = known === undefined ? "Start this class" : "Add to this class";
  return html`
    <li>
      <form class="bar grow" onSubmit=${onSubmit}>
        <input aria-label="Name of the new class" maxlength="200" required value=${text}
          readonly=${isTaken} onInput=${(event) => setText(event.target.value)} />
        <details class="grow">
          <summary class="cut">
            ${count(group.rows.length, "variable")}${" "}
            <span class="quiet">${group.examples.join(" · ")}</span>
          </summary>
          <ul>${group.wordings.map((wording) => html`<li>${wording}</li>`)}</ul>
        </details>
        <button disabled=${isTaken} title="Answers all of them with this class">
          ${isWaiting ? "Not kept yet" : isTaken ? "✓ Answered" : verb}
        </button>
      </form>
    </li>
  `;
}

// Groups of similar variables that no class took, each of which can start a class.
import { call, useAction } from "../api.js";
import { count } from "../format.js";
import { Failure, Loading } from "../parts/states.js";
import { html, useState } from "../preact.js";

export function NewClasses({ path, answer }) {
  const [groups, setGroups] = useState(null);
  const action = useAction();
  const find = () => action.run(() => call("GET", `${path}/new-classes`).then(setGroups));

  function row(group) {
    function onSubmit(event) {
      event.preventDefault();
      answer(group.variable_ids[0], event.target.elements.label.value);
      setGroups(groups.filter((other) => other !== group));
    }
    const examples = group.examples.join(" · ");
    return html`
      <li key=${group.variable_ids[0]}>
        <form class="bar grow" onSubmit=${onSubmit}>
          <input name="label" aria-label="Name of the new class" maxlength="200" required
            defaultValue=${group.name} />
          <span class="whole">${count(group.variable_ids.length, "variable")}</span>
          <span class="quiet grow cut" title=${examples}>${examples}</span>
          <button title="Gives the first of them this class. Those like it follow.">
            Start this class
          </button>
        </form>
      </li>
    `;
  }
  return html`
    <section class="card stack">
      <div class="bar">
        <h2>New classes</h2>
        <span class="quiet grow">Groups of similar variables that no class took. Edit a name to suit.</span>
        <button disabled=${action.busy} onClick=${find}>Suggest classes</button>
      </div>
      ${action.busy && html`<${Loading}>Looking for groups…<//>`}
      <${Failure} error=${action.error} />
      ${groups?.length === 0 && html`<p class="quiet">No group is left.</p>`}
      ${groups?.length > 0 && html`<ul class="rows scrolls">${groups.map(row)}</ul>`}
    </section>
  `;
}

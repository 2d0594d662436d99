// What was found in pasted text or in a file, how it was read, and how else it could be.
import { call } from "../api.js";
import { count } from "../format.js";
import { Failure, Notes } from "../parts/states.js";
import { html } from "../preact.js";

/** How the server names an option that settles a reading. Here it becomes a field. */
const OPTION = /--[a-z-]+ "?((?:(?!--).)+?)"? \(`(\w+)` in Python and the API\)/g;
const FIELDS = { code_system: "Code system", column: "Column", sets_by: "Sets by column" };
const isPlaceholder = (value) => ["NAME", "TITLE"].includes(value);

export const inWords = (text) =>
  text.replace(OPTION, (_, value, name) =>
    isPlaceholder(value) ? `“${FIELDS[name]}”` : `“${FIELDS[name]}” as ${value}`,
  );

/** The ways to start from a File or a text. One that cannot be read gives an offer of its error. */
export async function offersIn(source, chosen = {}) {
  const isFile = source instanceof File;
  const query = new URLSearchParams({ ...chosen, ...(isFile && { filename: source.name }) });
  const found = await (
    isFile
      ? call("POST", `starts/file?${query}`, source)
      : call("POST", `starts/text?${query}`, { text: source })
  ).catch((error) => [{ name: source.name, error, notes: [] }]);
  return found.map((offer) => ({ ...offer, source, chosen }));
}

export function Offer({ offer, isFirst, begin, reread }) {
  const { name, origin, concepts, notes, error, chosen } = offer;
  const said = [error?.message ?? "", ...notes].flatMap((text) => [...text.matchAll(OPTION)]);
  const hints = Object.fromEntries(said.map(([, value, option]) => [option, value]));
  const fields = Object.keys({ ...hints, ...chosen });
  function onSubmit(event) {
    event.preventDefault();
    reread(Object.fromEntries([...new FormData(event.target)].filter(([, value]) => value)));
  }
  const field = (option) => html`
    <label class="field">
      ${FIELDS[option]}
      <input name=${option} maxlength="200"
        defaultValue=${chosen[option] ?? (isPlaceholder(hints[option]) ? "" : hints[option])} />
    </label>
  `;
  const found = concepts ? `${count(concepts, "concept")} found` : "None of it is known here.";
  const open = html`<button class="primary" onClick=${() => begin(origin)}
    ref=${isFirst ? focus : null}>Open</button>`;
  return html`
    <div class="card stack">
      ${
        name &&
        html`<div class="bar">
          <strong>${name}</strong> <span class="quiet grow">${!error && found}</span>
          ${origin && open}
        </div>`
      }
      <${Failure} error=${error && { message: inWords(error.message) }} />
      <${Notes} notes=${notes.map(inWords)} />
      ${
        fields.length > 0 &&
        html`<form class="bar choices" onSubmit=${onSubmit}>
          ${fields.map(field)} <button>Read it so</button>
        </form>`
      }
    </div>
  `;
}

const focus = (button) => button?.focus();

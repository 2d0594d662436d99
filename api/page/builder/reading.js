// How the name and the description were read. One click corrects a part.
import { count, inRecords } from "../format.js";
import { html } from "../preact.js";

/** For each role that a person can give a phrase: the work's list of them, and the button. */
const ROLES = {
  wanted: ["wanted", "Want"],
  "ruled out": ["ruled_out", "Rule out"],
  mentioned: ["mentioned", "Ignore"],
};

export function Reading({ parts, take }) {
  const shown = parts.filter((part) => !part.in_name || part.guess || part.alternatives.length);
  if (!shown.length) return null;

  const button = (label, title, onClick) =>
    html`<button class="link" aria-label=${title} onClick=${onClick}>${label}</button>`;
  const meanings = ({ text, alternatives }) =>
    alternatives.map((meaning) =>
      button(meaning, `Read as ${meaning}`, () => take({ kind: "meaning", text, meaning })),
    );
  const roles = ({ text, role: now }) =>
    Object.entries(ROLES)
      .filter(([other]) => other !== now)
      .map(([, [role, label]]) =>
        button(label, `${label} ${text}`, () => take({ kind: "role", text, role })),
      );
  const row = (part) => html`
    <li>
      <strong>“${part.text}”</strong>
      <span>${takenAs(part)}</span>
      ${part.assistant && html`<span class="tag model">AI (${part.assistant})</span>`}
      <span class="quiet grow">${effect(part)}</span>
      ${part.in_name ? meanings(part) : roles(part)}
    </li>
  `;
  return html`<ul class="reading" aria-label="How your words were read" tabindex="0">
    ${shown.map(row)}
  </ul>`;
}

function takenAs({ role, meaning, guess, model_labelled }) {
  if (!meaning) return role === "mentioned" ? "only mentioned" : role;
  return `${guess ? "a guess" : role}: ${meaning}${model_labelled ? " (model-labelled)" : ""}`;
}

function effect({ matched, concepts, records, overruled }) {
  if (!matched) return "no match";
  const moved = concepts ? `${count(concepts, "concept")}, ${inRecords(records)}` : "";
  return [moved, overruled && `overruled for ${overruled}`].filter(Boolean).join("; ");
}

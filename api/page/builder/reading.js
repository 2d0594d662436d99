// How the name and the description were read. One click corrects a part.
import { count, inRecords } from "../format.js";
import { html } from "../preact.js";

/** For each role that a person can give a phrase: the work's list of them, and the button. */
const ROLES = {
  wanted: ["wanted", "Want"],
  "ruled out": ["ruled_out", "Rule out"],
  mentioned: ["mentioned", "Ignore"],
};

export function Reading({ parts, work, change }) {
  const shown = parts.filter((part) => !part.in_name || part.guess || part.alternatives.length);
  if (!shown.length) return null;

  function take({ text }, role) {
    const lists = Object.entries(ROLES).map(([each, [list]]) => {
      const others = (work[list] ?? []).filter((it) => it !== text);
      return [list, each === role ? [...others, text] : others];
    });
    change(Object.fromEntries(lists));
  }
  function rename(name) {
    const seeds = work.seeds.filter(Number.isInteger);
    change({ name: work.name && name, seeds: work.name && !work.seeds.length ? [] : [...seeds, name] });
  }
  const button = (label, title, onClick) =>
    html`<button class="link" aria-label=${title} onClick=${onClick}>${label}</button>`;
  const corrections = (part) =>
    part.in_name
      ? part.alternatives.map((name) => button(name, `Read as ${name}`, () => rename(name)))
      : Object.entries(ROLES)
          .filter(([role]) => role !== part.role)
          .map(([role, [, label]]) => button(label, `${label} ${part.text}`, () => take(part, role)));
  const row = (part) => html`
    <li>
      <strong>“${part.text}”</strong>
      <span>${takenAs(part)}</span>
      <span class="quiet grow">${effect(part)}</span>
      ${corrections(part)}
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

// What people said of concepts, in a draft or in a saved set.
import { number, site } from "../format.js";
import { html } from "../preact.js";
import { Table } from "./table.js";

export const isPersons = (said) => said.accepted !== null && !said.by_model;

export function AnswerTag({ answer }) {
  const { accepted, branch, author, concepts, overruled, by_model, isWaiting } = answer;
  const who = by_model ? `AI (${author})` : author === site.caller.name ? "you" : author;
  const text =
    `${who} ${accepted ? "accepted" : "rejected"} ${branch ? "the branch" : "it"}`.trim();
  if (overruled && overruled === concepts) {
    return html`<span class="tag" title=${text}>overruled: <s>${text}</s></span>`;
  }
  const but = overruled ? `, overruled for ${number(overruled)}` : isWaiting ? "…" : "";
  const kind = by_model ? "model" : accepted ? "good" : "bad";
  return html`<span class="tag ${kind}" title=${text + but}>${text}${but}</span>`;
}

/** Newest first. With `select`, each concept's name is a button. */
export function AnswerTable({ said, select }) {
  const name = (each) => each.name ?? `Concept ${each.concept_id}`;
  const button = (each) =>
    html`<button class="link" onClick=${() => select(each.concept_id)}>${name(each)}</button>`;
  const answer = (each) =>
    each.accepted === null
      ? html`<span class="quiet">a note by ${each.author}</span>`
      : html`<${AnswerTag} answer=${each} />`;
  const columns = [
    ["Concept", select ? button : name],
    ["Answer", answer],
    ["Note", (each) => each.note],
  ];
  return html`<${Table} columns=${columns} rows=${said.toReversed()} />`;
}

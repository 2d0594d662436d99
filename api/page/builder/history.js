// Every step of a draft, newest first.
import { useRead } from "../api.js";
import { moment } from "../format.js";
import { Await } from "../parts/states.js";
import { Table } from "../parts/table.js";
import { html } from "../preact.js";

const COLUMNS = [
  ["Step", (step) => html`${step.label} ${step.undone && html`<span class="tag">undone</span>`}`],
  ["Note", (step) => step.note],
  ["By", (step) => step.author],
  ["When", (step) => moment(step.at), "whole"],
];

export function History({ draft }) {
  const { steps, revision } = draft.view;
  const read = useRead(!steps && `drafts/${draft.id}/steps?revision=${revision}`);
  const table = (rows) => html`<${Table} columns=${COLUMNS} rows=${rows.toReversed()} />`;
  return steps ? table(steps) : html`<${Await} read=${read}>${table}<//>`;
}

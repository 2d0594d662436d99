// What is being served, how fresh it is, and how well its model did.
import { download, useAction, useRead } from "./api.js";
import { ago, count, moment, number } from "./format.js";
import { Await, Failure, Notes } from "./parts/states.js";
import { Table } from "./parts/table.js";
import { html } from "./preact.js";

const OUTCOMES = {
  promoted: ["good", "succeeded"],
  running: ["", "running"],
  held: ["bad", "held back"],
  failed: ["bad", "failed"],
  unknown: ["bad", "unknown"],
};

const Facts = ({ facts }) => html`
  <dl class="facts-list">
    ${Object.entries(facts).map(([name, value]) => html`<dt>${name}</dt><dd>${value}</dd>`)}
  </dl>
`;

function LastRefresh({ outcome, at, message }) {
  const [kind, text] = OUTCOMES[outcome];
  return html`
    <span class="tag ${kind}">${text}</span> ${ago(at)}
    ${kind === "bad" && html`<p>${message}</p>`}
  `;
}

export function Status() {
  const read = useRead("status");
  const body = (status) => html`
    <${Failure} error=${status.problem && { message: status.problem }} />
    <div class="halves"><${Snapshot} ...${status} /><${Evaluation} ...${status} /></div>
    ${status.has_report && html`<${Report} served=${status.snapshot} />`}
    <p class="quiet">conceptset ${status.release} · <a href="docs">API documentation</a></p>
  `;
  return html`<div class="view stack"><h1>Status</h1><${Await} read=${read}>${body}<//></div>`;
}

function Snapshot(status) {
  const facts = {
    Built: `${moment(status.created_at)} (${ago(status.created_at)})`,
    "Last refresh": status.last_refresh
      ? html`<${LastRefresh} ...${status.last_refresh} />`
      : "Unknown",
    Vocabulary: status.vocabulary_version,
    Concepts: number(status.concepts),
    Persons: status.persons ? `About ${number(status.persons)}` : "None",
    Counts: `Rounded, and hidden under ${status.threshold} persons`,
    Snapshot: html`<code>${status.snapshot}</code>`,
  };
  return html`
    <section class="card stack">
      <h2>Data</h2>
      <${Facts} facts=${facts} />
      <${Notes} notes=${status.missing_evidence} />
      <a href="#/drift">What the last refresh changed</a>
    </section>
  `;
}

function Evaluation({ evaluation, library_sets, has_report }) {
  const action = useAction();
  const { quality, calibrated_domains, notes } = evaluation;
  const facts = {
    "Learnt from": library_sets ? count(library_sets, "library set") : "Published code lists alone",
    "Calibrated for": calibrated_domains.join(", ") || "No domain",
    Agreement: quality
      ? `F1 of ${quality.toFixed(2)} with library sets that it had not seen (1 is perfect)`
      : "Not measured: the library is too small",
  };
  const getReport = () => action.run(() => download("GET", "status/report"));
  return html`
    <section class="card stack">
      <h2>Model</h2>
      <${Facts} facts=${facts} />
      <${Notes} notes=${notes} />
      ${
        has_report
          ? html`<div><button onClick=${getReport}>Download the report, with plots</button></div>`
          : html`<p class="quiet">Run <code>conceptset evaluate</code> for the full report.</p>`
      }
      <${Failure} error=${action.error} />
    </section>
  `;
}

function Report({ served }) {
  const read = useRead("status/evaluation");
  const table = ({ title, columns, rows, detail }) => html`
    <details open=${!detail}>
      <summary>${title}</summary>
      <${Table} rows=${rows}
        columns=${columns.map((name, at) => [name, (row) => row[at], at ? "figure" : ""])} />
    </details>
  `;
  const section = ({ title, paragraphs, tables }) => html`
    <section class="card stack report">
      <h3>${title}</h3>
      ${paragraphs.map((text) => html`<p>${text}</p>`)} ${tables.map(table)}
    </section>
  `;
  const body = ({ snapshot, created_at, sections }) => html`
    <p class="quiet">
      Measured ${ago(created_at)}, on ${snapshot === served ? "this" : "another"} snapshot.
    </p>
    ${sections.map(section)}
  `;
  return html`<h2>Evaluation report</h2><${Await} read=${read}>${body}<//>`;
}

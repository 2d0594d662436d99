// Review sheets out and in, the reviewers' agreement, and what is left to adjudicate.
import { call, download, useAction } from "../api.js";
import { count, inRecords, number, site } from "../format.js";
import { Failure } from "../parts/states.js";
import { Table } from "../parts/table.js";
import { html, useRef } from "../preact.js";
import { addressOf } from "./table.js";
import { Upload } from "./upload.js";

export function Reviews({ status, path, reload }) {
  const action = useAction();
  const role = useRef(null);
  const roles = [...new Set(status.sets.map((set) => set.role).filter(Boolean))].sort();
  const save = (query) => action.run(() => download("GET", `${path}/sheet?${query}`));
  const saveSheet = () =>
    save(new URLSearchParams(role.current.value && { role: role.current.value }));
  const take = (file, { reviewer }) =>
    action.run(async () => {
      const query = new URLSearchParams({ filename: file.name, reviewer: reviewer.value.trim() });
      const taken = await call("POST", `${path}/sheets?${query}`, file);
      reviewer.value = ""; // The next sheet is likely someone else's.
      reload();
      return taken;
    });
  const agreement = ({ reviewers, agreed, concepts, percent, kappa }) => html`
    <p>
      <strong>${reviewers.join(" and ")}</strong> agree on ${number(agreed)} of${" "}
      ${count(concepts, "concept")} (${Math.round(percent)}%). Cohen’s kappa is${" "}
      ${kappa === null ? "undefined: all their verdicts are the same" : kappa.toFixed(2)}.
    </p>
  `;
  return html`
    <section class="card stack">
      <form class="bar title" onSubmit=${(event) => event.preventDefault()}>
        <h2 class="grow">Clinicians’ review</h2>
        <select aria-label="Sets on the sheet" ref=${role}>
          <option value="">All sets</option>
          ${roles.map((each) => html`<option value=${each}>Only ${each}s</option>`)}
        </select>
        <button type="button" disabled=${action.busy} onClick=${saveSheet}>Download a review sheet</button>
        ${
          site.caller.may_write &&
          html`<input name="reviewer" maxlength="200" size="26" aria-label="Reviewer"
              placeholder="Reviewer, if not on the sheet" />
            <${Upload} label="Upload a filled sheet" busy=${action.busy} send=${take} />`
        }
      </form>
      <${Failure} error=${action.error} />
      ${action.done && html`<${Taken} ...${action.done} />`}
      ${status.agreements.map(agreement)}
      ${
        status.disputes.length > 0 &&
        html`<div class="bar">
            <h3 class="grow">${number(status.disputes.length)} to adjudicate</h3>
            <button class="link" onClick=${() => save("disputes=true")}>Download them as a sheet</button>
          </div>
          <${Disputes} disputes=${status.disputes} reload=${reload} />`
      }
    </section>
  `;
}

function Taken({ reviewer, verdicts, comments, repeated, problems }) {
  return html`
    <p class="notice good" role="status">
      From ${reviewer}: ${count(verdicts, "verdict")} and ${count(comments, "other comment")}.
      ${repeated > 0 && ` The study had ${number(repeated)} more already.`}
    </p>
    ${
      problems.length > 0 &&
      html`<div class="notice bad unread" role="alert">
        <strong>${count(problems.length, "line")} not taken</strong>
        <ul>${problems.map((problem) => html`<li>${problem}</li>`)}</ul>
      </div>`
    }
  `;
}

function Disputes({ disputes, reload }) {
  const concept = (each) => html`
    ${each.name}
    <div class="quiet">${each.member ? "In" : "Out"} for now · ${inRecords(each.records)}</div>
  `;
  const verdict = ({ author, accepted, branch, note }) => html`
    <div>
      <span class="tag ${accepted ? "good" : "bad"}">
        ${author}: ${accepted ? "yes" : "no"}${branch ? ", with all under it" : ""}
      </span>
      ${" "}${note}
    </div>
  `;
  const decision = (each) =>
    html`<${Decision} key=${`${each.draft_id} ${each.concept_id}`} dispute=${each} reload=${reload} />`;
  const columns = [
    ["Set", (each) => html`<a href=${addressOf(each)}>${each.set_name}</a>`],
    ["Concept", concept],
    ["Reviewers", (each) => each.verdicts.map(verdict)],
    ...(site.caller.may_write ? [["Your decision", decision]] : []),
  ];
  return html`<${Table} columns=${columns} rows=${disputes} />`;
}

function Decision({ dispute, reload }) {
  const action = useAction();
  const note = useRef(null);
  const { draft_id, concept_id, name, verdicts } = dispute;
  function button(accepted, label) {
    // To side with a reviewer is to go as far as they did.
    const branch = verdicts.some((each) => each.accepted === accepted && each.branch);
    const step = () => ({ kind: "answer", concept_id, accepted, branch, note: note.current.value });
    const decide = () => call("POST", `drafts/${draft_id}/steps`, step()).then(reload);
    return html`<button aria-label="${label}: ${name}" disabled=${action.busy}
      onClick=${() => action.run(decide)}>${label}</button>`;
  }
  return html`
    <div class="bar">
      <input ref=${note} maxlength="5000" placeholder="Why" aria-label="Why: ${name}" />
      ${button(true, "In")} ${button(false, "Out")}
    </div>
    <${Failure} error=${action.error} />
  `;
}

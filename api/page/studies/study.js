// One study: what needs a person, the reviewers' sheets, and its versions.
import { call, download, useAction, useRead } from "../api.js";
import { count, moment, site } from "../format.js";
import { Await, Failure, Notes } from "../parts/states.js";
import { html, useEffect } from "../preact.js";
import { visited } from "./lead.js";
import { Reviews } from "./reviews.js";
import { AssistChoice, hints, sendProtocol } from "./studies.js";
import { addressOf, StatusTable } from "./table.js";
import { Upload } from "./upload.js";

export function StudyView({ id }) {
  const read = useRead(`studies/${id}`);
  useEffect(() => {
    visited.clear();
    addEventListener("focus", read.reload);
    return () => removeEventListener("focus", read.reload);
  }, []);
  const body = (status) => html`<${Study} status=${status} ...${read} />`;
  return html`<${Await} read=${read} waiting="Looking at each set…">${body}<//>`;
}

function Study({ status, reload, loading }) {
  const { about, sets, unread, across, moves } = status;
  const { may_write } = site.caller;
  const path = `studies/${about.study_id}`;
  const action = useAction();
  const run = (work) => action.run(() => work().finally(reload));

  async function downloadPackage() {
    const { version } = may_write ? (await call("POST", `${path}/versions`)).about : about;
    await download("GET", `${path}/versions/${version}/package`);
  }
  const told = (made) => ({ moves: made.moves, isSame: made.about.version === about.version });
  const revise = (file, form) =>
    run(() => {
      const options = { name: about.name, assist: Boolean(form.assist?.checked) };
      return sendProtocol(file, options).then(told);
    });
  const addCounts = (file) =>
    run(() =>
      call("POST", `${path}/sites?filename=${encodeURIComponent(file.name)}`, file).then(told),
    );

  const next = sets.find((set) => set.state !== "approved");
  const approved = sets.filter((set) => set.state === "approved").length;
  const restore = () => run(() => call("POST", `${path}/restoration`));
  const unreadRow = (row) =>
    html`<li><strong>Row ${row.row}, ${row.name || "no name"}:</strong> ${row.problem}</li>`;
  const guessed = sets.filter((set) => set.guess).sort((one, other) => one.row - other.row);
  const guessedRow = (set) =>
    html`<li><a href=${addressOf(set)}>${set.name}</a> was taken for “${set.guess.taken_for}”.</li>`;
  const acrossRow = (flag) => html`
    <li>
      <span class=${flag.severity === "warning" ? "tag bad" : "tag"}>${flag.severity}</span>
      <span class="grow">${flag.message}</span>
    </li>
  `;
  return html`
    <div class="view study stack">
      <div class="bar title">
        <h1 class="grow name">${about.name}</h1>
        <form class="bar title">
          ${
            may_write &&
            html`<${AssistChoice} />
              <${Upload} label="Upload a new protocol" busy=${action.busy} send=${revise} />
              <${Upload} label="Add a partner’s counts" busy=${action.busy} send=${addCounts} />`
          }
        </form>
        <button disabled=${action.busy} onClick=${() => run(downloadPackage)}>Download the package</button>
        ${
          next &&
          html`<button class="primary" onClick=${() => (location.hash = addressOf(next))}>
            Review set by set
          </button>`
        }
      </div>
      <p class="quiet" role="status">
        ${count(sets.length, "set")}, ${approved} approved. Version ${about.version} was saved by${" "}
        ${about.saved_by} on ${moment(about.saved_at)}. ${(action.busy || loading) && " Working…"}
      </p>
      <${Failure} error=${action.error} />
      ${
        about.archived_at &&
        html`<p class="notice">
          This study is archived. ${may_write && html`<button onClick=${restore}>Restore</button>`}
        </p>`
      }
      ${action.done?.isSame && html`<p class="notice">Nothing has changed.</p>`}
      <${Moves} moves=${action.done?.moves} title="What moved in version ${about.version}" open />
      <${Moves} moves=${moves}
        title="${count(moves.length, "change")} since version ${about.version}${may_write ? ", which the next package will have" : ""}" />
      ${
        unread.length > 0 &&
        html`<section class="notice bad unread">
          <h2>${count(unread.length, "row")} gave no set, and the package says so</h2>
          <ul>${unread.map(unreadRow)}</ul>
        </section>`
      }
      ${
        guessed.length > 0 &&
        html`<section class="notice bad guessed">
          <h2>${count(guessed.length, "set")} only guessed at, and marked so in the package until approved</h2>
          <ul>${guessed.map(guessedRow)}</ul>
        </section>`
      }
      <${Notes} notes=${[...(hints.get(about.study_id) ?? []), ...status.notes]} />
      ${
        across.length > 0 &&
        html`<section class="card stack">
          <h2>Across sets</h2>
          <ul class="rows findings">${across.map(acrossRow)}</ul>
        </section>`
      }
      <${Reviews} ...${{ status, path, reload }} />
      <section class="card stack"><h2>Sets</h2><${StatusTable} status=${status} /></section>
      <${Versions} key=${about.version} path=${path} />
      ${
        may_write &&
        !about.archived_at &&
        html`<div><button onClick=${() => run(() => call("DELETE", path))}>Archive</button></div>`
      }
    </div>
  `;
}

const moveRow = (move) =>
  html`<li>${move.name && html`<strong>${move.name}: </strong>`}${move.message}</li>`;

function Moves({ moves, title, open }) {
  if (!moves?.length) return null;
  return html`
    <details class="notice folded" open=${open}>
      <summary>${title}</summary>
      <ul tabindex="0">${moves.map(moveRow)}</ul>
    </details>
  `;
}

function Versions({ path }) {
  const [read, action] = [useRead(`${path}/versions`), useAction()];
  const save = (version) =>
    action.run(() => download("GET", `${path}/versions/${version}/package`));
  const row = ({ about, moves }) => html`
    <li>
      <div class="grow">
        <strong>Version ${about.version}</strong>
        <span class="quiet"> ${count(about.sets, "set")} · ${about.saved_by}, ${moment(about.saved_at)}</span>
        ${
          moves.length > 0 &&
          html`<details><summary>${count(moves.length, "change")}</summary>
            <ul>${moves.map(moveRow)}</ul></details>`
        }
      </div>
      <button class="link" aria-label="Its package: version ${about.version}"
        onClick=${() => save(about.version)}>Its package</button>
    </li>
  `;
  return html`
    <section class="card stack versions">
      <h2>Versions</h2>
      <${Failure} error=${action.error} />
      <${Await} read=${read}>${(list) => html`<ul class="rows">${list.map(row)}</ul>`}<//>
    </section>
  `;
}

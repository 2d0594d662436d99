// A saved set at one of its versions: its standing, what was said of it, and its history.
import { call, useAction, useRead } from "../api.js";
import { count, moment, site } from "../format.js";
import { AnswerTable } from "../parts/answers.js";
import { Await, Failure } from "../parts/states.js";
import { html } from "../preact.js";
import { SetBody } from "./set.js";
import { Versions } from "./versions.js";

export function SavedSetView({ id, version }) {
  const versions = useRead(`sets/${id}/versions`);
  const shown = Number(version ?? versions.data?.[0].version);
  const read = useRead(shown && `sets/${id}?version=${shown}`);
  // After a change the latest version is shown, at the set's own address.
  const showLatest = () => (version ? (location.hash = `#/sets/${id}`) : versions.reload());
  const body = (list) => html`
    <${Await} read=${read}>
      ${(opened) => html`
        <${SavedVersion} key=${opened.about.version} ...${opened} versions=${list}
          reload=${versions.reload} showLatest=${showLatest} />
      `}
    <//>
  `;
  return html`<${Await} read=${versions}>${body}<//>`;
}

function SavedVersion({ about: opened, expression, work, said, versions, reload, showLatest }) {
  const action = useAction();
  const about = versions.find((each) => each.version === opened.version) ?? opened;
  const { set_id, version, name, description, size, approved_by, archived_at } = about;
  const path = `sets/${set_id}/versions/${version}`;
  const check = useRead(`sets/${set_id}/check?version=${version}`);
  const isLatest = version === versions[0].version;

  const button = (label, method, route, body, then = reload) =>
    site.caller.may_write &&
    html`<button onClick=${() => action.run(() => call(method, route, body).then(then))}>
      ${label}
    </button>`;
  const goBack = (label, to) =>
    button(
      label,
      "POST",
      `sets/${set_id}/versions/${to}/copy`,
      { base_version: versions[0].version },
      showLatest,
    );
  const repair = (edit) => call("POST", `${path}/repairs`, { edits: [edit] }).then(showLatest);
  const before = versions.find((each) => each.version === version - 1);
  const approved = versions.find((each) => each.approved_by);

  const actions = html`
    ${!archived_at && button("Archive", "DELETE", `sets/${set_id}`)}
    ${!approved_by && button(`Approve version ${version}`, "PUT", `${path}/approval`)}
  `;
  const top = html`
    <${Failure} error=${action.error} />
    ${
      archived_at &&
      html`<p class="notice" role="status">
        Archived by ${about.archived_by} on ${moment(archived_at)}. Library lists it under Archived.
        ${button("Restore", "POST", `sets/${set_id}/restoration`)}
      </p>`
    }
    ${
      !isLatest &&
      html`<p class="notice">
        This is version ${version}. <a href="#/sets/${set_id}">The latest is ${versions[0].version}.</a>
        ${goBack("Make this the latest again", version)}
      </p>`
    }
    ${
      isLatest &&
      about.note &&
      html`<p class="notice" role="status">
        <span class="grow">
          Saved as version ${version}: ${about.note}.
          ${before && ` It holds ${count(size, "concept")}; version ${before.version} held ${before.size}.`}
        </span>
        ${before && goBack(`Go back to version ${before.version}`, before.version)}
      </p>`
    }
    ${
      approved &&
      html`<p class="notice ${approved_by ? "good" : ""}">
        ${!approved_by && `Version ${version} is not approved. `}
        Version ${(approved_by ? about : approved).version} was approved by${" "}
        ${approved_by ?? approved.approved_by} on ${moment((approved_by ? about : approved).approved_at)}.
      </p>`
    }
    ${description && html`<p>${description}</p>`}
  `;
  return html`
    <${SetBody} set=${{ name, expression, work, about }} origin=${{ set_id, version }}
      ...${{ size, check, actions, top }} repair=${isLatest && repair}
      repairHint="A repair is saved as version ${version + 1}, and changes nothing else.">
      <${Versions} versions=${versions} about=${about} />
      ${
        said.length > 0 &&
        html`<section class="card stack">
        <h2>Answers and notes</h2>
        <${AnswerTable} said=${said} />
      </section>`
      }
    <//>
  `;
}

// What stands in for every view while the server asks who is calling, and who that is.
import { useAction, useRead } from "./api.js";
import { trials } from "./builder/trials.js";
import { ago, site } from "./format.js";
import { forgetUnsent, hasUnsent } from "./parts/outbox.js";
import { Failure } from "./parts/states.js";
import { html } from "./preact.js";
import * as session from "./session.js";

const hadToken = Boolean(await session.currentToken());

export function SignIn() {
  const action = useAction();
  function submit(event) {
    event.preventDefault();
    session.rememberToken(event.target.token.value.trim());
    location.reload();
  }
  // The server's own reason tells an expired token from one that the issuer makes wrongly.
  const refused = useRead(hadToken ? "status" : null).error;
  const throughIssuer = html`
    <div>
      <button class="primary" onClick=${() => action.run(session.signInAtIssuer)}>
        Sign in with your organisation
      </button>
    </div>
  `;
  return html`
    <div class="view narrow stack">
      <h1>Sign in</h1>
      <${Failure} error=${action.error ?? session.signInError ?? refused} />
      ${session.hasIssuer && throughIssuer}
      <form class="stack" onSubmit=${submit}>
        <p>
          ${session.hasIssuer ? "Or paste an access token." : "This server needs an access token."}
          ${" "}Whoever runs the server can make one for you
          with <code>conceptset tokens create</code>. It is kept until you close this tab.
        </p>
        <label class="field">
          Access token <input name="token" type="password" pattern="\\s*[!-~]+\\s*" required />
        </label>
        <div><button class=${session.hasIssuer ? "" : "primary"}>Sign in</button></div>
      </form>
    </div>
  `;
}

export function Caller() {
  async function leave() {
    const hasWork = hasUnsent() || trials().length > 0;
    if (hasWork && !confirm("Sign out? What is only in this tab will be lost.")) return;
    forgetUnsent();
    await session.signOutForGood();
    location.hash = "";
    location.reload();
  }
  return html`
    <span class="quiet">
      <span class="age">Data refreshed ${ago(site.created_at)} · </span>${site.caller.name}
      ${!site.caller.may_write && " (read only)"}
      ${hadToken && html` · <button class="link" onClick=${leave}>Sign out</button>`}
    </span>
  `;
}

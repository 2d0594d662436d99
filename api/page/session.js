// The token that this tab calls with: one that was pasted, or one from the site's OIDC issuer.

// Where the server cannot tell whose account is calling, the link that it prints has a token.
const linked = new URLSearchParams(location.search).get("token");
if (linked) {
  sessionStorage.setItem("token", linked);
  history.replaceState(null, "", location.pathname + location.hash);
}

/** Null unless the server has an issuer. The library is loaded only then. */
const issuer = await fetch("v1/sign-in")
  .then((reply) => (reply.ok ? reply.json() : null))
  .then(async (found) => {
    if (!found) return null;
    const { UserManager } = (await import("./vendor/oidc-client-ts.js")).default;
    const { client_id, scope, ...metadata } = found;
    const redirect_uri = location.origin + location.pathname;
    const settings = { authority: found.issuer, metadata, client_id, scope, redirect_uri };
    return new UserManager({ ...settings, automaticSilentRenew: false });
  })
  .catch(() => null);

/** How the issuer's answer failed, if this is the page that it sent the person back to. */
export const signInError = await finishSignIn().catch((error) => error);

async function finishSignIn() {
  if (!issuer || !new URLSearchParams(location.search).has("state")) return;
  const answer = location.href;
  history.replaceState(null, "", location.pathname);
  const { state } = await issuer.signinRedirectCallback(answer);
  history.replaceState(null, "", location.pathname + state);
}

export const hasIssuer = Boolean(issuer);
// The standard leaves a nonce optional in this flow, but some issuers refuse to go without.
export const signInAtIssuer = () =>
  signOut().then(() => issuer.signinRedirect({ state: location.hash, nonce: crypto.randomUUID() }));
export const rememberToken = (token) => sessionStorage.setItem("token", token);

export async function signOut() {
  sessionStorage.removeItem("token");
  await issuer?.removeUser();
}

/** Leaves nothing in the tab for whoever signs in next. */
export const signOutForGood = () => signOut().then(() => sessionStorage.clear());

let renewing = null;

export async function currentToken() {
  const pasted = sessionStorage.getItem("token");
  const user = await issuer?.getUser();
  if (pasted || !user?.expired || !user.refresh_token) return pasted ?? user?.access_token;
  // Calls share one renewal, because an issuer may take each refresh token only once.
  renewing ??= issuer.signinSilent().finally(() => (renewing = null));
  return (await renewing.catch(() => user)).access_token;
}

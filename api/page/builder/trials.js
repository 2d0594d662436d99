// Drafts that live in this tab alone, for people who may not write. The server works out each step.
import { call } from "../api.js";
import { site } from "../format.js";
import { newKey } from "../parts/outbox.js";

const prefix = () => `trial ${JSON.stringify(site.caller.name)} `;
const stored = (id) => JSON.parse(sessionStorage.getItem(prefix() + id));

export const isTrial = (id) => id.startsWith("tab");
export const discardTrial = (id) => sessionStorage.removeItem(prefix() + id);

/** Each as the server would list a draft. */
export const trials = () =>
  Object.keys(sessionStorage)
    .filter((key) => key.startsWith(prefix()))
    .map((key) => JSON.parse(sessionStorage.getItem(key)).summary)
    .sort((a, b) => b.changed_at - a.changed_at);

async function run(id, { origin, entries }, step, query = "") {
  const view = await call("POST", `trials${query}`, { origin, entries, step });
  if (!view.entries.length) return view;
  const { name, owner, undo } = view;
  const summary = { id, name, owner, changed_at: Date.now(), has_unsaved: undo.length > 0 };
  const kept = { origin, entries: [...entries, ...view.entries], summary };
  try {
    sessionStorage.setItem(prefix() + id, JSON.stringify(kept));
  } catch {
    throw new Error("This tab has no room for that. Discard another draft, or ask to write.");
  }
  return view;
}

export async function startTrial(origin) {
  const id = `tab${newKey()}`;
  await run(id, { origin, entries: [] });
  return id;
}

function found(id) {
  if (stored(id)) return stored(id);
  throw new Error("This draft was kept in another tab, or by someone who has signed out.");
}

export const continueTrial = async (id, step, query) => run(id, found(id), step, query);

export async function trialPart(id, part) {
  const { origin, entries } = found(id);
  return call("POST", `trials/${part}`, { origin, entries });
}

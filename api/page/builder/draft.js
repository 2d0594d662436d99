// A draft as this tab knows it: the server's last view of it, and the steps that are on their way.
import { call } from "../api.js";
import { site } from "../format.js";
import { outboxFor, useOutbox } from "../parts/outbox.js";
import { useEffect, useState } from "../preact.js";
import { inWords, offersIn } from "./offers.js";
import { continueTrial, isTrial, startTrial, trialPart } from "./trials.js";

const drafts = new Map();

/** The address of a new draft. */
export async function draftFrom(origin) {
  const { may_write } = site.caller;
  return `#/drafts/${may_write ? (await call("POST", "drafts", origin)).id : await startTrial(origin)}`;
}

export async function startDraft(origin, isWanted = () => true) {
  const from = location.hash;
  const address = await draftFrom(origin);
  // On a slow network the person may have gone elsewhere. The first screen lists the draft.
  if (location.hash === from && isWanted()) location.hash = address;
}

/** In a patch, `[start, count]` stands for a run of the old rows. */
const patched = (old, patch) =>
  patch.flatMap((part) => (Array.isArray(part) ? old.slice(part[0], part[0] + part[1]) : part));

class Draft {
  /** The server's, without the steps that wait. */
  view;
  /** How the last seeds that were typed were read. */
  seedNotes = [];

  constructor(id) {
    this.id = id;
    this.isReadOnly = !site.caller.may_write && !isTrial(id);
    this.outbox = outboxFor(`drafts/${id}/steps`);
    this.outbox.deliver = async (step) => this.fetch(await this.withSeeds(step));
  }

  /** Seeds wait in the outbox as they were typed, and are read on their way. */
  async withSeeds(step) {
    if (step.kind !== "seeds" || step.seeds) return step;
    const { text, ...rest } = step;
    const offers = await offersIn(text);
    const [{ error }] = offers;
    if (error) throw Object.assign(error, { message: inWords(error.message) });
    const seeds = offers.flatMap((offer) => offer.seeds);
    if (!seeds.length) throw new Error("None of that can be a seed. Give a name, codes or ids.");
    this.seedNotes = offers.flatMap((offer) => offer.notes.map(inWords));
    return { ...rest, seeds };
  }

  /** Reads the view, after sending a step if one is given. */
  async fetch(step) {
    const { id, view: old } = this;
    const since = old ? `?since=${old.tag}` : "";
    let reply;
    if (isTrial(id)) reply = await continueTrial(id, step, since);
    else if (step) reply = await call("POST", `drafts/${id}/steps${since}`, step);
    else reply = await call("GET", `drafts/${id}/view${since}`);
    const isLater = !this.view || reply.revision > this.view.revision;
    if (isLater || (reply.revision === this.view.revision && this.view === old)) {
      const [lines, said] = ["lines", "said"].map((list) => patched(old?.[list], reply[list]));
      this.view = { ...reply, lines, said };
    }
    return this.view;
  }

  take(step) {
    if (!this.isReadOnly) this.outbox.add(step);
  }

  /** For a step that must not act on what someone else has changed since. */
  get seen() {
    return { revision: this.view.revision, after: this.outbox.waiting.map((step) => step.key) };
  }

  /** The steps to undo and to redo, the next first, once those that wait have been taken. */
  get stacks() {
    const stacks = { undo: [...this.view.undo], redo: [...this.view.redo] };
    for (const { kind, key } of this.outbox.waiting) {
      if (kind in stacks) {
        stacks[kind === "undo" ? "redo" : "undo"].unshift(...stacks[kind].splice(0, 1));
      } else if (kind !== "save" && !this.view.undo.some((step) => step.key === key)) {
        stacks.undo.unshift({ key, label: "your last change" });
        stacks.redo = [];
      }
    }
    return stacks;
  }

  turn(kind) {
    const [next] = this.stacks[kind];
    if (next) this.take({ kind, of: next.key });
  }

  /** The title, the work and what was said, with the steps that wait. */
  get expected() {
    const work = { ...this.view.work, title: this.view.title };
    const said = [...this.view.said];
    const own = { author: site.caller.name, accepted: null, note: "", isWaiting: true };
    for (const step of this.outbox.waiting) {
      if (step.kind === "text") work[step.field] = step.text;
      if (step.kind === "cut") work.cut = step.cut;
      if (step.kind === "answer" || step.kind === "note") said.push({ ...own, ...step });
      if (step.kind === "seeds") {
        const seeds = step.seeds ?? [step.text];
        const others = work.seeds.filter((seed) => !seeds.includes(seed));
        work.seeds = step.removed ? others : [...others, ...seeds];
      }
    }
    return { work, said };
  }

  /** Its "expression" or its "query", once the server has every step. */
  async part(name) {
    await this.outbox.emptied();
    return isTrial(this.id) ? trialPart(this.id, name) : call("GET", `drafts/${this.id}/${name}`);
  }

  /** Its name and expression, with nothing in it that the person has not seen. */
  async exported() {
    const set = await this.part("expression");
    if (set.revision <= this.view.revision || this.outbox.waiting.length) return set;
    await this.refresh();
    throw new Error("The draft was changed in another window. Look at it, then try again.");
  }
}

/** The draft, read again whenever the person comes back to this tab. */
export function useDraft(id) {
  if (!drafts.has(id)) drafts.set(id, new Draft(id));
  const draft = drafts.get(id);
  const [{ error }, setRead] = useState({});
  const { state } = useOutbox(draft.outbox.path);
  draft.refresh = () =>
    draft.fetch().then(
      () => setRead({}),
      (error) => setRead({ error }),
    );
  useEffect(() => {
    const refresh = () => draft.refresh();
    refresh();
    addEventListener("focus", refresh);
    return () => removeEventListener("focus", refresh);
  }, []);
  // A refusal is about something that this tab has not seen. A step that got through ends an outage.
  useEffect(() => {
    if (state === "refused" || (state === "kept" && error)) draft.refresh();
  }, [state]);
  return { draft, error };
}

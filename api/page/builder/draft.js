// Keeps a draft on the server after every change. What is not there yet waits in the tab's storage.
import { call } from "../api.js";
import { site } from "../format.js";

const RETRY_MILLISECONDS = 2000;
/** The id of a draft that lives in this tab alone, for people who may not write. */
const LOCAL = "local";
const BLANK = {
  name: "",
  description: "",
  seeds: [],
  expression: null,
  answers: [],
  cut: "balanced",
};

const waitingKey = (id) => `draft ${id}`;

/** `about` holds the draft's `name` and, if it edits a saved set, `set_id` and `base_version`. */
export async function startDraft(work, about) {
  const content = { ...about, work: { ...BLANK, ...work } };
  if (site.caller.may_write) {
    location.hash = `#/drafts/${(await call("POST", "drafts", content)).id}`;
  } else {
    sessionStorage.setItem(waitingKey(LOCAL), JSON.stringify({ waiting: [content] }));
    location.hash = `#/drafts/${LOCAL}`;
  }
}

/** An expression without its concepts' details, which the server has anyway. */
export function slim({ items }) {
  const bare = ({ concept, ...flags }) => ({
    ...flags,
    concept: { CONCEPT_ID: concept.CONCEPT_ID },
  });
  return { items: items.map(bare) };
}

export class Draft {
  /** `state` is "kept", "sending", "offline", "local", or "refused" with an `error`. */
  static async open(id, onChange) {
    const unsent = JSON.parse(sessionStorage.getItem(waitingKey(id)));
    const { revision, content, waiting = [] } = unsent ?? (await call("GET", `drafts/${id}`));
    const draft = new Draft();
    Object.assign(draft, { id, revision, waiting, onChange, content: waiting.at(-1) ?? content });
    draft.#send();
    return draft;
  }

  #busy = false;

  change(changes) {
    this.content = { ...this.content, ...changes };
    // The first may have arrived without our hearing of it, so it is repeated, never replaced.
    this.waiting = [...this.waiting.slice(0, 1), this.content];
    this.#remember();
    this.#send();
    this.onChange();
  }

  forgetUnsent() {
    this.waiting = [];
    this.#remember();
  }

  #remember() {
    const { revision, waiting } = this;
    sessionStorage.removeItem(waitingKey(this.id));
    try {
      if (waiting.length) {
        sessionStorage.setItem(waitingKey(this.id), JSON.stringify({ revision, waiting }));
      }
    } catch {
      // Too large for the tab's storage. It still goes to the server.
    }
  }

  #report(state, error) {
    Object.assign(this, { state, error });
    this.onChange();
  }

  async #send() {
    if (this.id === LOCAL || !site.caller.may_write) return this.#report("local");
    if (this.#busy) return;
    this.#busy = true;
    this.#report("sending");
    while (this.waiting.length && this.state !== "refused") {
      try {
        const change = { content: this.waiting[0], base_revision: this.revision };
        this.revision = (await call("PUT", `drafts/${this.id}`, change)).revision;
        this.waiting.shift();
        this.#remember();
      } catch (error) {
        const mayPass = error.status === 0 || error.status === 429 || error.status >= 500;
        this.#report(mayPass ? "offline" : "refused", error);
        if (mayPass) await new Promise((wake) => setTimeout(wake, RETRY_MILLISECONDS));
      }
    }
    this.#busy = false;
    if (!this.waiting.length) this.#report("kept");
  }
}

/** The words stay the seed, so that a guess stays a guess. Those that fit nothing start no draft. */
export async function startFromWords(name) {
  await call("POST", "proposals", { seeds: [name] });
  await startDraft({ seeds: [name] }, { name });
}

// Changes on their way to the server: in order, retried while it is out of reach, and kept over a
// reload. A change may arrive twice, so each carries a `key` by which the server knows it again.
import { call } from "../api.js";
import { site } from "../format.js";
import { html, useLayoutEffect, useState } from "../preact.js";
import { Failure } from "./states.js";

const RETRY_MILLISECONDS = 2000;
const outboxes = new Map();
const mayPass = ({ status }) => [0, 401, 408, 429].includes(status) || status > 500;
const prefix = () => `outbox ${JSON.stringify(site.caller.name)} `;

export const newKey = () =>
  Array.from(crypto.getRandomValues(new Uint32Array(3)), (part) => part.toString(36)).join("");

class Outbox {
  /** The changes that the server has not confirmed, oldest first. */
  waiting;
  /** "kept", "sending", "offline", or "refused", when `error` is about the first that waits. */
  state = "kept";
  error;
  /** A view may replace this, to add to each change as it leaves. */
  deliver = (change) => call("POST", this.path, change);
  /** Called whenever the above change, and with the server's reply if that is why. */
  listeners = new Set();
  #storedAs;

  constructor(path) {
    this.path = path;
    this.#storedAs = prefix() + path;
    this.waiting = JSON.parse(sessionStorage.getItem(this.#storedAs)) ?? [];
    if (!this.waiting.length) return;
    this.state = "sending";
    queueMicrotask(() => this.#run()); // After whoever asked for it has set `deliver`.
  }

  add(change) {
    this.#keep([...this.waiting, { key: newKey(), ...change }]);
    this.state === "kept" ? this.#run() : this.#tell();
  }

  /** After a refusal: sends `instead` in the refused change's place, or else goes on without it. */
  resume(instead) {
    if (this.state !== "refused") return;
    this.#keep([instead ?? [], this.waiting.slice(1)].flat());
    this.#run();
  }

  /** Waits until the server has all, and fails as soon as it cannot. */
  emptied() {
    return new Promise((resolve, reject) => {
      const look = () => {
        if (this.state === "sending") return;
        this.listeners.delete(look);
        if (this.state === "kept") resolve();
        else reject(new Error("Your last changes are not on the server yet."));
      };
      this.listeners.add(look);
      look();
    });
  }

  #keep(waiting) {
    this.waiting = waiting;
    sessionStorage.removeItem(this.#storedAs);
    try {
      if (waiting.length) sessionStorage.setItem(this.#storedAs, JSON.stringify(waiting));
    } catch {
      // Too large for the tab's storage. It still goes to the server, and leaving still asks.
    }
  }

  #tell(reply) {
    for (const listener of [...this.listeners]) listener(reply);
  }

  #report(state, error, reply) {
    Object.assign(this, { state, error });
    this.#tell(reply);
  }

  async #run() {
    this.#report(this.waiting.length ? "sending" : "kept");
    while (this.state !== "kept" && this.state !== "refused") {
      try {
        const reply = await this.deliver(this.waiting[0]);
        this.#keep(this.waiting.slice(1));
        this.#report(this.waiting.length ? "sending" : "kept", undefined, reply);
        if (this.state === "kept") return;
      } catch (error) {
        this.#report(mayPass(error) ? "offline" : "refused", error);
        if (!mayPass(error)) return;
        await new Promise((wake) => setTimeout(wake, RETRY_MILLISECONDS));
      }
    }
  }
}

/** The one outbox of a route. It outlives the view, so that moving about the page loses nothing. */
export function outboxFor(path) {
  if (!outboxes.has(path)) outboxes.set(path, new Outbox(path));
  return outboxes.get(path);
}

/** Sends what waited over a reload, whichever view is open. */
export function resumeOutboxes() {
  const stored = Object.keys(sessionStorage).filter((key) => key.startsWith(prefix()));
  stored.forEach((key) => outboxFor(key.slice(prefix().length)));
}

export const hasUnsent = () => [...outboxes.values()].some((outbox) => outbox.waiting.length);
export const forgetUnsent = () => outboxes.clear();
addEventListener("beforeunload", (event) => hasUnsent() && event.preventDefault());

/** The outbox for POSTs to `path`. The view is redrawn as it changes; `onReply` hears each reply. */
export function useOutbox(path, onReply) {
  const outbox = outboxFor(path);
  const [, redraw] = useState();
  useLayoutEffect(() => {
    const listener = (reply) => (reply !== undefined && onReply?.(reply), redraw({}));
    outbox.listeners.add(listener);
    return () => outbox.listeners.delete(listener);
  });
  return outbox;
}

/** Says `kept` only when the server has everything. */
export function OutboxState({ outbox: { state, waiting }, kept, ...attributes }) {
  const text = {
    kept,
    sending: "Keeping…",
    offline: `${waiting.length} not on the server yet; retrying`,
    refused: `${waiting.length} not on the server`,
  }[state];
  const kind = state === "offline" || state === "refused" ? "tag bad" : "quiet";
  return html`<span class=${kind} ...${attributes}>${text}</span>`;
}

/** Why the first change was refused. Those behind it wait until the person has chosen. */
export function Refusal({ outbox, drop = "Go on without that change", children }) {
  if (outbox.state !== "refused") return null;
  const retry = outbox.error.status === 500 && (() => outbox.resume(outbox.waiting[0]));
  return html`
    <${Failure} error=${outbox.error} retry=${retry}>
      ${children} <button onClick=${() => outbox.resume()}>${drop}</button>
    <//>
  `;
}

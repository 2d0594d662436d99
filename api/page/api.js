// Calls to the server. Addresses are relative, so that the page also works under a proxy's prefix.
import { useEffect, useRef, useState } from "./preact.js";
import { currentToken } from "./session.js";

const UNREACHABLE = "The server does not answer. Check that it is running, then try again.";

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

async function send(method, path, body, signal) {
  const token = await currentToken();
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  if (body !== undefined) {
    const isBytes = body instanceof Blob;
    headers["Content-Type"] = isBytes ? "application/octet-stream" : "application/json";
    body = isBytes ? body : JSON.stringify(body);
  }
  const reply = await fetch(`v1/${path}`, { method, headers, body, signal }).catch(() => {
    throw new ApiError(0, UNREACHABLE);
  });
  if (reply.ok) return reply;
  if (reply.status === 401) dispatchEvent(new Event("token-needed"));
  const problem = await reply.json().catch(() => ({ detail: UNREACHABLE }));
  throw new ApiError(reply.status, problem.detail);
}

export async function call(method, path, body, signal) {
  const reply = await send(method, path, body, signal);
  return reply.status === 204 ? null : reply.json();
}

export async function download(method, path, body) {
  const reply = await send(method, path, body);
  const link = document.createElement("a");
  link.download = decodeURIComponent(reply.headers.get("Content-Disposition").split("''")[1]);
  link.href = URL.createObjectURL(await reply.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Reads `path` (by POST if there is a body). The last answer stays while the next one loads. */
export function useRead(path, body) {
  const [attempt, setAttempt] = useState(0);
  const [last, setLast] = useState({});
  const request = JSON.stringify([path, body, attempt]);
  useEffect(() => {
    if (!path) return;
    const stop = new AbortController();
    call(body ? "POST" : "GET", path, body, stop.signal).then(
      (data) => stop.signal.aborted || setLast({ request, data }),
      (error) => stop.signal.aborted || setLast(({ data }) => ({ request, data, error })),
    );
    return () => stop.abort();
  }, [request]);
  const loading = Boolean(path) && last.request !== request;
  const reload = () => setAttempt((count) => count + 1);
  return { data: last.data, error: loading ? undefined : last.error, loading, reload };
}

/**
 * Runs what a click sets off, and keeps whether it is under way or how it failed. While it runs,
 * another for the same `subject` is ignored, and one for a new subject takes its place. The action
 * gets a function that says whether it still has its place.
 */
export function useAction() {
  const [state, setState] = useState({});
  const running = useRef(null);
  async function run(action, subject) {
    if (running.current && running.current.subject === subject) return;
    const own = (running.current = { subject });
    const isWanted = () => running.current === own;
    setState({ busy: true });
    let outcome;
    try {
      outcome = { done: await action(isWanted) };
    } catch (error) {
      outcome = { error };
    }
    if (!isWanted()) return;
    running.current = null;
    setState(outcome);
  }
  return { ...state, run };
}

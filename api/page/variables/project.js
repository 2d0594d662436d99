// A mapping project as its view knows it: the server's last word, and the steps on their way.
import { call } from "../api.js";
import { site } from "../format.js";
import { useOutbox } from "../parts/outbox.js";
import { useLayoutEffect, useMemo, useRef, useState } from "../preact.js";
import { classesAfter, nameAfter, nextReversals } from "./unsent.js";

export const NO_CLASS = "No class";
const REMEMBERED_STEPS = 50;

export function useProject(path, first) {
  const [state, setState] = useState(first);
  /** Counts this person's steps, and the times when those of others came to light. */
  const [turn, setTurn] = useState(0);
  /** Confirmed steps, each with its revision, for a table that was read before that. */
  const [landed, setLanded] = useState([]);
  const hear = (next) => setState((now) => (next.revision >= now.revision ? next : now));
  const outbox = useOutbox(`${path}/steps`, (reply) => {
    const step = sent.current.at(-outbox.waiting.length - 1);
    sent.current = outbox.waiting;
    if (step) setLanded((all) => [...all, [step, reply.revision]].slice(-REMEMBERED_STEPS));
    hear(reply);
  });
  const sent = useRef(outbox.waiting);

  async function catchUp() {
    // A failure changes nothing here, and the next step will tell of it.
    const next = await call("GET", path).catch(() => state);
    if (next.revision <= state.revision) return;
    hear(next);
    if (!outbox.waiting.length) setTurn((count) => count + 1);
  }
  useLayoutEffect(() => {
    addEventListener("focus", catchUp);
    return () => removeEventListener("focus", catchUp);
  });
  // A step may have landed while the project was first read, and a refusal hints at a colleague's.
  useLayoutEffect(() => void catchUp(), [outbox.state === "refused"]);

  /** Waits until the server has every step, however long that takes. */
  const whenKept = () =>
    new Promise((resolve) => {
      const look = () => outbox.waiting.length || (outbox.listeners.delete(look), resolve());
      outbox.listeners.add(look);
      look();
    });

  function take(step) {
    outbox.add(step);
    sent.current = outbox.waiting;
    setTurn((count) => count + 1);
  }

  /** `given` holds a class, or "" for none, for each row. */
  function answer(given, kind = "answer") {
    const groups = Map.groupBy(given, ([, name]) => nameAfter(outbox.waiting, name));
    const labels = [...groups].map(([name, pairs]) => [name, pairs.map(([row]) => row)]);
    take({ kind, labels: Object.fromEntries(labels) });
  }

  function reverse(kind) {
    const target = nextReversals(outbox.waiting, state)[kind];
    if (target) take({ kind, target: target.key });
  }

  const { waiting } = outbox;
  const [last, madeIn] = landed.at(-1) ?? [];
  const reversible = { undo: state.redoable, redo: state.undoable }[last?.kind];
  const reversed = reversible?.find(({ key }) => key === last.target);
  const isNews = reversed && madeIn === state.revision && !waiting.length;
  return {
    ...state,
    ...{ path, outbox, turn, take, answer, reverse, whenKept },
    mayWrite: site.caller.may_write,
    classes: useMemo(() => classesAfter(waiting, state.classes), [waiting, state]),
    next: nextReversals(waiting, state),
    news: isNews ? `${last.kind === "undo" ? "Undid" : "Redid"} ${reversed.name}.` : "",
    stepsSince: (revision) => [
      ...landed.filter(([, made]) => made > revision).map(([step]) => step),
      ...waiting,
    ],
  };
}

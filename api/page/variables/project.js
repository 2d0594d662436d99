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
  const [lastReversal, setLastReversal] = useState();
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
    if (next.revision <= state.revision || outbox.waiting.length) return;
    hear(next);
    setTurn((count) => count + 1);
  }
  useLayoutEffect(() => {
    addEventListener("focus", catchUp);
    return () => removeEventListener("focus", catchUp);
  });
  // A step that waited over a reload may have landed while the project was being read.
  useLayoutEffect(() => void catchUp(), []);

  function take(step) {
    outbox.add(step);
    sent.current = outbox.waiting;
    setLastReversal(undefined);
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
    if (!target) return;
    take({ kind, target: target.key });
    setLastReversal({ key: outbox.waiting.at(-1).key, kind, name: target.name });
  }

  const { waiting } = outbox;
  const isReversed = lastReversal && landed.at(-1)?.[0].key === lastReversal.key;
  return {
    ...state,
    ...{ path, outbox, turn, take, answer, reverse },
    mayWrite: site.caller.may_write,
    classes: useMemo(() => classesAfter(waiting, state.classes), [waiting, state]),
    next: nextReversals(waiting, state),
    reversed: isReversed ? lastReversal : undefined,
    stepsSince: (revision) => [
      ...landed.filter(([, made]) => made > revision).map(([step]) => step),
      ...waiting,
    ],
  };
}

// What the last answer, or any other change, did to the set.
import { andMore, number } from "../format.js";
import { html, useMemo, useRef } from "../preact.js";

export function useChanges(lines, revision) {
  const previous = useRef(new Map());
  return useMemo(() => {
    const before = previous.current;
    previous.current = lines;
    const only = (these, those) =>
      [...these.values()].filter((line) => line.member && !those.get(line.concept_id)?.member);
    const [joined, left] = before.size ? [only(lines, before), only(before, lines)] : [[], []];
    const ids = new Set([...joined, ...left].map((line) => line.concept_id));
    return { joined, left, ids, isFirst: !before.size };
  }, [revision]);
}

export function ChangeLine({ changes, select }) {
  const list = (lines, verb, kind) =>
    lines.length > 0 &&
    html`
      <span class="tag ${kind}">${number(lines.length)} ${verb}</span>
      <button class="link cut" onClick=${() => select(lines[0].concept_id)}>
        ${andMore(lines[0].name, lines.length)}
      </button>
    `;
  return html`
    <div class="bar grow" role="status">
      ${list(changes.joined, "joined", "good")} ${list(changes.left, "dropped", "bad")}
      ${!changes.isFirst && !changes.ids.size && "The same concepts as before."}
    </div>
  `;
}

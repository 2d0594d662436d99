// The hierarchy. Only the rows on screen are in the document, so that its length does not matter.
import { useKeys } from "../parts/keys.js";
import { html, useLayoutEffect, useMemo, useRef, useState } from "../preact.js";
import { flatRows, unfoldedTo, visibleRows } from "./folding.js";
import { ConceptCells } from "./line.js";

const ROW_HEIGHT = 28;
const SPARE_ROWS = 10;
const INDENT = 16;

export function Tree({ outline, only, said, changed, selected, select, decide }) {
  const [opened, setOpened] = useState({});
  const [scrolled, setScrolled] = useState(0);
  const [heading, setHeading] = useState(null);
  const box = useRef(null);
  const rows = useMemo(
    () => (only ? flatRows(only) : visibleRows(outline.lines, opened)),
    [outline, only, opened],
  );
  const at = useMemo(
    () => rows.findIndex((row) => row.key === (heading ?? selected)),
    [rows, heading, selected],
  );

  useLayoutEffect(() => {
    if (document.activeElement === document.body) box.current.focus({ preventScroll: true });
  }, []);
  useLayoutEffect(() => {
    setHeading(null);
    const isShown = only || rows.some((row) => row.key === selected);
    if (!isShown) setOpened({ ...opened, ...unfoldedTo(outline.lines, selected) });
  }, [selected]);
  useLayoutEffect(() => {
    if (at < 0) return;
    const { scrollTop, clientHeight } = box.current;
    const lowest = (at + 1) * ROW_HEIGHT - clientHeight;
    box.current.scrollTop = Math.min(Math.max(scrollTop, lowest), at * ROW_HEIGHT);
  }, [selected, heading, at < 0]);

  const fold = (row, open) => row.open !== undefined && setOpened({ ...opened, [row.key]: open });
  function moveTo(index) {
    const row = rows[Math.min(Math.max(index, 0), rows.length - 1)];
    setHeading(row.line ? null : row.key);
    if (row.line) select(row.key);
  }
  function onKeyDown(event) {
    const row = rows[Math.max(at, 0)];
    const page = Math.floor(box.current.clientHeight / ROW_HEIGHT);
    const parent = () =>
      rows.findLastIndex((other, index) => index < at && other.level < row.level);
    const action = {
      ArrowDown: () => moveTo(at + 1),
      ArrowUp: () => moveTo(at - 1),
      PageDown: () => moveTo(at + page),
      PageUp: () => moveTo(at - page),
      Home: () => moveTo(0),
      End: () => moveTo(rows.length),
      ArrowRight: () => (row.open ? moveTo(at + 1) : fold(row, true)),
      ArrowLeft: () => (row.open ? fold(row, false) : row.level > 1 && moveTo(parent())),
      Enter: () => fold(row, !row.open),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  // On a heading, or with the selection filtered or scrolled away, there is nothing to answer.
  const answerer = (accepted, branch) => () => {
    const { scrollTop, clientHeight } = box.current;
    const offset = at * ROW_HEIGHT - scrollTop;
    if (rows[at]?.line && offset > -ROW_HEIGHT && offset < clientHeight) {
      decide(rows[at].key, accepted, branch);
    }
  };
  useKeys({
    a: answerer(true, false),
    r: answerer(false, false),
    "shift+a": answerer(true, true),
    "shift+r": answerer(false, true),
  });

  const first = Math.max(Math.floor(scrolled / ROW_HEIGHT) - SPARE_ROWS, 0);
  const end = first + Math.ceil(innerHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
  function drawRow(row, offset) {
    const { key, level, line, open } = row;
    const index = first + offset;
    const twist = html`
      <span class="twist" style=${{ marginLeft: `${Math.max(level - 2, 0) * INDENT}px` }}
        onClick=${() => line && fold(row, !open)}></span>
    `;
    return html`
      <div key=${key} id="row-${key}" role="treeitem" aria-level=${level} aria-expanded=${open}
        aria-selected=${index === at} class=${line ? "line" : `heading ${key}`}
        data-changed=${changed.has(key) || undefined}
        style=${{ top: `${index * ROW_HEIGHT}px`, height: `${ROW_HEIGHT}px` }}
        onClick=${() => (moveTo(index), line || fold(row, !open))}>
        ${
          line
            ? html`<${ConceptCells} ...${{ outline, line, twist, open, decide }}
                said=${said.get(key) ?? []} />`
            : html`${twist}${row.title} <span class="tally">${row.total}</span>`
        }
      </div>
    `;
  }
  return html`
    <div class="line columns" aria-hidden="true">
      <span>Concept</span>
      <span class="figure">${outline.calibrated ? "Probability" : "Score"}</span>
      <span class="figure" title="Of the concept itself, at this site">Records</span>
      <span class="figure" title="Records of the concept and all its descendants">In branch</span>
      <span>Why</span>
    </div>
    <div class="tree" role="tree" aria-label="Concepts" tabindex="0" ref=${box}
      aria-activedescendant=${at >= first && at < end ? `row-${rows[at].key}` : undefined}
      onKeyDown=${onKeyDown} onScroll=${(event) => setScrolled(event.target.scrollTop)}>
      <div style=${{ height: `${rows.length * ROW_HEIGHT}px` }}>
        ${rows.slice(first, end).map(drawRow)}
      </div>
    </div>
  `;
}

// The rows that are ticked, and what is done to all of them in one step.
import { number } from "../format.js";
import { html, useMemo, useRef, useState } from "../preact.js";
import { ClassField, classNamed } from "./class-field.js";

const NONE = new Set();

/** `list` has a row and its class for all that pass the filters. A new list has none selected. */
export function useSelection({ list, isCurrent }, shown) {
  const [made, setMade] = useState({});
  const anchor = useRef();
  const rows = made.list === list ? made.rows : NONE;
  const select = (next) => setMade({ list, rows: new Set(next) });
  const set = (some, isOn) =>
    select(isOn ? [...rows, ...some] : [...rows].filter((row) => !some.includes(row)));
  /** Each row's class as it was last shown, or else as it was listed. */
  const seen = useMemo(() => new Map(list), [list]);
  for (const each of shown) seen.set(each.row, each.class ?? "");
  const page = shown.map(({ row }) => row);
  const hasPage = page.length > 0 && page.every((row) => rows.has(row));

  function toggle(row, isRange) {
    const ends = [row, isRange && page.includes(anchor.current) ? anchor.current : row];
    const [first, last] = ends.map((end) => page.indexOf(end)).sort((a, b) => a - b);
    anchor.current = row;
    set(page.slice(first, last + 1), !rows.has(row));
  }
  return {
    ...{ hasPage, toggle, select },
    // Until a new list's rows are read, those on the screen are of the old one.
    isOpen: isCurrent,
    size: rows.size,
    elsewhere: rows.size - page.filter((row) => rows.has(row)).length,
    has: (row) => rows.has(row),
    togglePage: () => set(page, !hasPage),
    withClasses: () => [...rows].map((row) => [row, seen.get(row)]),
  };
}

export function SelectionBar({ project, selection, found }) {
  const [text, setText] = useState();
  const all = found.list.length;
  const act = (take) => {
    take(selection.withClasses());
    selection.select([]);
  };
  const give = (name) => act((pairs) => project.answer(pairs.map(([row]) => [row, name])));
  const confirm = () => act((pairs) => project.answer(pairs, "confirm"));
  const take = (kind) => () =>
    act((pairs) => project.take({ kind, rows: pairs.map(([row]) => row) }));
  const { size, elsewhere } = selection;
  const typed = text?.trim();
  const known = typed ? classNamed(typed, project.classes) : undefined;
  // Beside a typed name, "Confirm" would seem to mean that name.
  const buttons = typed
    ? html`<button key="give" onClick=${() => give(known ?? typed)}>
        ${known === undefined ? "Start it as a new class" : "Give them this class"}
      </button>`
    : html`
        <button title="Answers each with the class that it has" onClick=${confirm}>Confirm</button>
        <button onClick=${take("skip")}>Skip</button>
        <button title="Removes their answers, whoever gave them" onClick=${take("clear")}>Clear</button>
      `;
  return html`
    <div class="bar grow" role="group" aria-label="The selected variables">
      <strong class="whole">
        ${number(size)} selected${elsewhere > 0 && size < all && `, ${number(elsewhere)} on other pages`}
      </strong>
      ${
        size < all && found.isCurrent
          ? html`<button key="all" class="link" onClick=${() => selection.select(found.list.map(([row]) => row))}>
              Select all ${number(all)}
            </button>`
          : html`<button key="none" class="link" onClick=${() => selection.select([])}>Select none</button>`
      }
      <${ClassField} id="class-of-selected" classes=${project.classes} text=${text} onText=${setText}
        onPick=${give} aria-label="Class of the selected" placeholder="Give them a class" />
      ${buttons}
    </div>
  `;
}

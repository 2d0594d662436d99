// Every variable, a page at a time. The list holds still while it is answered: only its cells change.
import { useRead } from "../api.js";
import { number } from "../format.js";
import { Failure, Loading } from "../parts/states.js";
import { html, useEffect, useLayoutEffect, useMemo, useRef, useState } from "../preact.js";
import { Filters, serverFilter } from "./filters.js";
import { Row } from "./row.js";
import { SelectionBar, useSelection } from "./selection.js";
import { changesOf } from "./unsent.js";

const PAGE_ROWS = 50;
const TYPING_MILLISECONDS = 200;
const ORDERS = {
  name: "Variable",
  description: "Description",
  class: "Class",
  confidence: "Confidence",
};

function useSettled(value) {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), TYPING_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

/** The rows that pass the filters, and the present values of one page of them. */
function useRows(project, query, typed) {
  const q = useSettled(query.q);
  const listing = useRead(`${project.path}/rows?${serverFilter({ ...query, q })}`);
  const list = useMemo(() => {
    const { rows = [], classes, labels } = listing.data ?? {};
    const pairs = rows.map((row, place) => [row, classes[labels[place]]]);
    return query.status === "typed" ? pairs.filter(([row]) => row in typed) : pairs;
  }, [listing.data, query.status === "typed"]);
  const pages = Math.max(1, Math.ceil(list.length / PAGE_ROWS));
  const page = Math.min(Math.max(parseInt(query.page) || 1, 1), pages);
  const wanted = list.slice((page - 1) * PAGE_ROWS, page * PAGE_ROWS).map(([row]) => `row=${row}`);
  const address = `${project.path}/mapping?${wanted.join("&")}`;
  const values = useRead(wanted.length ? `${address}&revision=${project.revision}` : null);
  const read = wanted.length ? values.data : listing.data && { rows: [] };
  const isPageRead = String(read?.rows.map(({ row }) => `row=${row}`)) === String(wanted);
  return {
    ...{ list, page, pages, read },
    isCurrent: q === query.q && !listing.loading && !listing.error && isPageRead,
    isDated: listing.data?.revision < project.revision,
    error: listing.error ?? (wanted.length ? values.error : undefined),
    retry: listing.error ? listing.reload : values.reload,
    listAgain: listing.reload,
  };
}

export function VariableTable({ project, query, change, typed, setTyped }) {
  const found = useRows(project, query, typed);
  const steps = project.stepsSince(found.read?.revision);
  const changes = useMemo(() => changesOf(steps), [steps.map(({ key }) => key).join()]);
  const rows = (found.read?.rows ?? []).map((each) => ({ ...each, ...changes.get(each.row) }));
  const selection = useSelection(found, rows);
  const frame = useRef();
  useLayoutEffect(() => frame.current.scrollTo(0, 0), [found.page, found.list]);

  function heading([order, title]) {
    const direction =
      query.sort !== order ? undefined : query.descending ? "descending" : "ascending";
    const next = {
      undefined: { sort: order, descending: "" },
      ascending: { descending: "true" },
      descending: { sort: "", descending: "" },
    }[direction];
    return html`
      <th class="by-${order}" aria-sort=${direction}>
        <button class="link" onClick=${() => change({ ...next, page: "" })}>${title}</button>
      </th>
    `;
  }
  const row = (variable) => html`
    <${Row} key=${variable.row} ...${{ project, variable, selection }} text=${typed[variable.row]}
      onText=${(text) => setTyped(variable.row, text)} />
  `;
  const isFiltered = Boolean(serverFilter(query));
  return html`
    <section class="card mapping-table">
      <${Filters} classes=${project.classes} query=${query} change=${change} />
      <${Failure} error=${found.error} retry=${found.retry} />
      <div class="frame" ref=${frame} aria-busy=${!found.isCurrent}>
        <table>
          <thead>
            <tr>
              ${
                project.mayWrite &&
                html`<th class="tick">
                  <input type="checkbox" aria-label="Select this page" checked=${selection.hasPage}
                    disabled=${!selection.isOpen} onChange=${selection.togglePage} />
                  <span class="unseen">Selected</span>
                </th>`
              }
              ${Object.entries(ORDERS).map(heading)}
              ${project.mayWrite && html`<th class="acts"><span class="unseen">Actions</span></th>`}
            </tr>
          </thead>
          <tbody>${rows.map(row)}</tbody>
        </table>
        ${!found.read && !found.error && html`<${Loading} />`}
        ${found.read && !rows.length && html`<p class="empty">No variable passes these filters.</p>`}
      </div>
      <div class="bar mapping-foot">
        ${
          selection.size
            ? html`<${SelectionBar} project=${project} selection=${selection} found=${found} />`
            : html`<span class="grow">
                ${
                  found.isDated &&
                  isFiltered &&
                  html`<button class="link" onClick=${found.listAgain}>Filter and sort again</button>`
                }
              </span>`
        }
        <${Pages} found=${found} turnTo=${(page) => change({ page })} />
      </div>
    </section>
  `;
}

function Pages({ found: { list, page, pages }, turnTo }) {
  const [first, last] = [(page - 1) * PAGE_ROWS + 1, Math.min(page * PAGE_ROWS, list.length)];
  if (!list.length) return null;
  return html`
    <span class="bar">
      <span class="quiet whole">${number(first)}–${number(last)} of ${number(list.length)}</span>
      <button aria-label="Previous page" disabled=${page === 1} onClick=${() => turnTo(page - 1)}>‹</button>
      <button aria-label="Next page" disabled=${page === pages} onClick=${() => turnTo(page + 1)}>›</button>
    </span>
  `;
}

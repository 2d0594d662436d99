// The left pane: the whole hierarchy, one kind of concept, or the picture.
import { count, number } from "../format.js";
import { html, useMemo, useState } from "../preact.js";
import { Graph } from "./graph.js";
import { Tree } from "./tree.js";

const NOTHING = {
  Added: "Nothing was added. Try Broad, or look under “Close, but not included”.",
  "Left out": "Every descendant is in the set.",
  Answered: "You have not accepted or rejected a concept yet.",
  Changed: "Concepts that your last change moved in or out appear here.",
};

export function Proposal({ changed, ...shared }) {
  const { outline, answers, select } = shared;
  const [tab, setTab] = useState("Hierarchy");
  const [text, setText] = useState("");
  const kinds = useMemo(
    () => ({
      Added: outline.lines.filter((line) => line.section === "added"),
      "Left out": outline.lines.filter((line) => line.section === "seeded" && !line.member),
      Answered: outline.lines.filter((line) => answers.has(line.concept_id)),
      Changed: outline.lines.filter((line) => changed.has(line.concept_id)),
    }),
    [outline, answers, changed],
  );
  const wanted = text.trim().toLowerCase();
  const only = useMemo(() => {
    const fits = (line) =>
      line.name.toLowerCase().includes(wanted) || `${line.concept_id}` === wanted;
    return wanted ? (kinds[tab] ?? outline.lines).filter(fits) : kinds[tab];
  }, [kinds, tab, wanted]);

  const button = (name) => html`
    <button aria-pressed=${name === tab} onClick=${() => setTab(name)}>
      ${name} ${kinds[name] && html`<span class="tally">${number(kinds[name].length)}</span>`}
    </button>
  `;
  let body = html`<${Tree} key=${tab} ...${{ ...shared, only, changed }} />`;
  if (tab === "Graph") body = html`<${Graph} outline=${outline} select=${select} />`;
  else if (only?.length === 0) {
    const advice = wanted
      ? "No concept here has that name. You can add it as a seed."
      : NOTHING[tab];
    body = html`<p class="empty">${advice}</p>`;
  }
  return html`
    <section class="proposal" aria-label="Proposal">
      <div class="bar tabs">
        ${["Hierarchy", ...Object.keys(kinds), "Graph"].map(button)}
        <span class="grow"></span>
        <input type="search" aria-label="Filter by name or id" placeholder="Filter" value=${text}
          hidden=${tab === "Graph"} onInput=${(event) => setText(event.target.value)} />
      </div>
      ${body}
      ${
        outline.hidden_lines > 0 &&
        html`<p class="notice">
        ${count(outline.hidden_lines, "rarely used concept")} are not listed. Exports hold them all.
      </p>`
      }
    </section>
  `;
}

// The left pane: the whole hierarchy, one kind of concept, the picture, the answers or the steps.
import { count, number } from "../format.js";
import { AnswerTable } from "../parts/answers.js";
import { html, useMemo, useState } from "../preact.js";
import { Graph } from "./graph.js";
import { History } from "./history.js";
import { Tree } from "./tree.js";

const NOTHING = {
  Hierarchy: "The set is empty. Add a seed.",
  Suggested: "The model would change nothing.",
  Added: "Nothing was added. Try Broad, or look under “Close, but not included”.",
  "Left out": "Every descendant is in the set.",
  Answered: "Nobody has accepted or rejected a concept yet.",
  Changed: "Concepts that the last step moved in or out appear here.",
};

export function Proposal({ changed, allSaid, ...shared }) {
  const { draft, outline, lines, select } = shared;
  const [tab, setTab] = useState("Hierarchy");
  const [text, setText] = useState("");
  const kinds = useMemo(
    () => ({
      ...(!outline.follows && { Suggested: outline.lines.filter((line) => line.suggested) }),
      Added: outline.lines.filter((line) => line.section === "added"),
      "Left out": outline.lines.filter((line) => line.section === "seeded" && !line.member),
      Answered: allSaid.map((each) => ({ name: lines.get(each.concept_id)?.name, ...each })),
      Changed: outline.lines.filter((line) => changed.has(line.concept_id)),
    }),
    [outline, allSaid, changed],
  );
  const wanted = text.trim().toLowerCase();
  const only = useMemo(() => {
    const fits = (line) =>
      line.name?.toLowerCase().includes(wanted) || `${line.concept_id}` === wanted;
    return wanted ? (kinds[tab] ?? outline.lines).filter(fits) : kinds[tab];
  }, [outline, kinds, tab, wanted]);

  const button = (name) => html`
    <button aria-pressed=${name === tab} onClick=${() => setTab(name)}>
      ${name} ${kinds[name] && html`<span class="tally">${number(kinds[name].length)}</span>`}
    </button>
  `;
  const sheet = (content) =>
    html`<div class="sheet" role="region" aria-label=${tab} tabindex="0">${content}</div>`;
  function body() {
    if (tab === "Graph") return html`<${Graph} outline=${outline} select=${select} />`;
    if (tab === "History") return sheet(html`<${History} draft=${draft} />`);
    if ((only ?? outline.lines).length === 0) {
      const nothing = "No concept here has that name. You can add it as a seed.";
      return html`<p class="empty">${wanted ? nothing : NOTHING[tab]}</p>`;
    }
    if (tab === "Answered") return sheet(html`<${AnswerTable} said=${only} select=${select} />`);
    return html`<${Tree} key=${tab} ...${{ ...shared, only, changed }} />`;
  }
  return html`
    <section class="proposal" aria-label="Proposal">
      <div class="bar tabs">
        ${["Hierarchy", ...Object.keys(kinds), "Graph", "History"].map(button)}
        <input type="search" aria-label="Filter by name or id" placeholder="Filter" value=${text}
          hidden=${!(tab in NOTHING)} onInput=${(event) => setText(event.target.value)} />
      </div>
      ${body()}
      ${
        outline.hidden_lines > 0 &&
        html`<p class="notice">
        ${count(outline.hidden_lines, "rarely used concept")} are not listed. Exports hold them all.
      </p>`
      }
    </section>
  `;
}

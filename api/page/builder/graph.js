// The expansion graph: each branch, joined to the one that led to it.
import { count, number, likelihood } from "../format.js";
import { html } from "../preact.js";

const KINDS = ["seed", "added", "left out", "considered"];
const MAX_NODES = 60;
const ROW = 44;
const COLUMN = 150;
const RADIUS = 9;

/** One row for each branch, under its source and one column to the right of it. */
function place(branches) {
  const nodes = [];
  const placed = new Set();
  function visit(branch, source) {
    if (placed.has(branch) || nodes.length === MAX_NODES) return;
    placed.add(branch);
    const node = { branch, source, x: source ? source.x + COLUMN : 24, y: nodes.length * ROW + 30 };
    nodes.push(node);
    const led = branches.filter((other) => other.source === branch.concept_id);
    led.sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || b.concepts - a.concepts);
    led.forEach((other) => visit(other, node));
  }
  branches.forEach((branch) => visit(branch));
  return nodes;
}

export function Graph({ outline, select }) {
  const { branches } = outline;
  const nodes = place(branches);
  const undrawn = branches.length + outline.hidden_branches - nodes.length;
  const kindOf = (branch) => branch.kind.replace(" ", "-");
  const edge = ({ branch, source, x, y }) =>
    source &&
    html`<path class=${kindOf(branch)} stroke-width=${1 + 3 * (branch.probability ?? 0)}
      d="M${source.x} ${source.y} C${source.x} ${y} ${source.x} ${y} ${x} ${y}" />`;
  function node({ branch, x, y }) {
    const { kind, concepts, probability, reason } = branch;
    const chance =
      kind !== "seed" && probability !== null && likelihood(probability, outline.calibrated);
    const facts = [`${kind}, ${count(concepts, "concept")}`, chance, reason].filter(Boolean);
    const choose = () => select(branch.concept_id);
    return html`
      <g class=${kindOf(branch)} role="button" tabindex="0" transform="translate(${x} ${y})"
        onClick=${choose} onKeyDown=${(event) => event.key === "Enter" && choose()}>
        <circle r=${RADIUS / 2 + Math.min(Math.log2(concepts || 1) * 1.2, RADIUS)} />
        <text x="22" y="-2">${branch.name}</text>
        <text x="22" y="15" class="facts">${facts.join(" · ")}</text>
      </g>
    `;
  }
  return html`
    <div class="graph">
      <p class="quiet">
        Each line leads to a branch that was added, left out or considered. Thicker is likelier.
        ${undrawn > 0 && ` ${number(undrawn)} more are in the hierarchy.`}
      </p>
      <svg role="group" aria-label="Expansion graph" height=${nodes.length * ROW + 20}>
        ${nodes.map(edge)} ${nodes.map(node)}
      </svg>
    </div>
  `;
}

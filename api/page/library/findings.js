// What the audit says of a set.
import { useAction } from "../api.js";
import { number, site } from "../format.js";
import { useFirst } from "../parts/first.js";
import { Failure } from "../parts/states.js";
import { html, useState } from "../preact.js";

const AT_FIRST = 8;
const KINDS = {
  empty: "empty",
  unknown: "unknown",
  retired: "retired",
  non_standard: "not standard",
  excluded_source_code: "ineffective exclusion",
  cancelled: "cancelled",
  wrong_domain: "wrong domain",
  ruled_out: "ruled out",
  contradiction: "contradicts the name",
  foreign: "may not belong",
  dominant: "most of the records",
  no_records: "finds nobody",
  unmapped_nearby: "unmapped code nearby",
  missing: "may be missing",
  mixed_domains: "mixed domains",
  idle_exclusion: "needless exclusion",
  stale_details: "stale details",
};

const tagClass = (finding) => (finding.severity === "warning" ? "tag bad" : "tag");

export function FindingTags({ findings }) {
  if (!findings.length) return html`<span class="quiet">None</span>`;
  return [...Map.groupBy(findings, (finding) => finding.kind)].map(
    ([kind, found]) =>
      html`<span class=${tagClass(found[0])}>${KINDS[kind]} ${number(found.length)}</span> `,
  );
}

const SHORT = { add: "Add it", drop: "Drop it" };

/** `repair` saves one of a finding's edits. */
export function Findings({ findings, repair, hint }) {
  const [shown, more] = useFirst(findings, AT_FIRST);
  const action = useAction();
  const [tried, setTried] = useState(null);
  if (!findings.length) return html`<p class="quiet">The audit found nothing to mend.</p>`;
  const mayRepair = Boolean(repair) && site.caller.may_write;

  const button = (finding) => (edit) => {
    const isPlain = edit.ids.length === 1 && edit.ids[0] === finding.concept_id;
    const run = () => (setTried(finding), action.run(() => repair(edit).then(() => true)));
    return html`<button title=${edit.label} aria-label=${edit.label} class="cut"
      disabled=${action.busy || action.done} onClick=${run}>
      ${(isPlain && SHORT[edit.action]) || edit.label}
    </button>`;
  };
  const row = (finding) => html`
    <li>
      <span class=${tagClass(finding)}>${KINDS[finding.kind]}</span>
      <span class="grow">${finding.message}</span>
      ${mayRepair && finding.edits.map(button(finding))}
      ${finding === tried && html`<${Failure} error=${action.error} />`}
    </li>
  `;
  return html`
    <ul class="rows findings">${shown.map(row)}</ul>
    ${more}
    ${mayRepair && findings.some((it) => it.edits.length) && html`<p class="quiet">${hint}</p>`}
  `;
}

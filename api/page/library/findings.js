// What the audit says of a set.
import { number } from "../format.js";
import { useFirst } from "../parts/first.js";
import { html } from "../preact.js";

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

export function Findings({ findings }) {
  const [shown, more] = useFirst(findings, AT_FIRST);
  if (!findings.length) return html`<p class="quiet">The audit found nothing to mend.</p>`;
  const row = (finding) => html`
    <li>
      <span class=${tagClass(finding)}>${KINDS[finding.kind]}</span>
      <span class="grow">${finding.message}</span>
    </li>
  `;
  return html`<ul class="rows">${shown.map(row)}</ul>${more}`;
}

// Which rows of an outline are in view, given what the user has folded.
import { number } from "../format.js";

const SECTIONS = {
  seeded: "Seeds and their descendants",
  added: "Added beyond the descendants",
  nearby: "Close, but not included",
};
/** A section of up to this many lines starts fully unfolded. */
const SMALL_SECTION = 14;
const FEW_TOPS = 3;

/** `opened` maps a row's key to the user's choice. A section's heading is a row too. */
export function visibleRows(lines, opened) {
  const rows = [];
  for (const [section, title] of Object.entries(SECTIONS)) {
    const own = lines.filter((line) => line.section === section);
    if (!own.length) continue;
    const heading = { key: section, level: 1, title, total: number(own.length) };
    rows.push({ ...heading, open: opened[section] ?? true });
    if (opened[section] === false) continue;

    const opensTops = section === "seeded" && own.filter((line) => !line.depth).length <= FEW_TOPS;
    for (let index = 0; index < own.length; index++) {
      const line = own[index];
      const usually = own.length <= SMALL_SECTION || (opensTops && !line.depth);
      const open = line.below ? (opened[line.concept_id] ?? usually) : undefined;
      rows.push({ key: line.concept_id, level: line.depth + 2, line, open });
      if (!open) index += line.below;
    }
  }
  return rows;
}

export const flatRows = (lines) => lines.map((line) => ({ key: line.concept_id, level: 1, line }));

/** The choices that bring a concept into view. */
export function unfoldedTo(lines, concept_id) {
  let index = lines.findIndex((line) => line.concept_id === concept_id);
  if (index < 0) return {};
  const opened = { [lines[index].section]: true };
  for (let depth = lines[index].depth; depth > 0; index--) {
    if (lines[index].depth < depth) {
      depth = lines[index].depth;
      opened[lines[index].concept_id] = true;
    }
  }
  return opened;
}

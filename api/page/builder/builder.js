// A draft: its set on the left, and the questions and one concept's details on the right.
import { useKeys } from "../parts/keys.js";
import { Failure, FoldedNotes, Loading } from "../parts/states.js";
import { html, useMemo, useRef, useState } from "../preact.js";
import { Lead } from "../studies/lead.js";
import { Breadth } from "./breadth.js";
import { ChangeLine, useChanges } from "./changes.js";
import { Detail } from "./detail.js";
import { useDraft } from "./draft.js";
import { Proposal } from "./proposal.js";
import { Questions } from "./questions.js";
import { Reading } from "./reading.js";
import { Seeds } from "./seeds.js";
import { Suggestions } from "./suggestions.js";
import { TitleBar } from "./title.js";

export function DraftView({ id }) {
  const { draft, error } = useDraft(id);
  if (draft.view) return html`<${Builder} draft=${draft} error=${error} />`;
  if (error) return html`<${Failure} error=${error} retry=${draft.refresh} />`;
  return html`<${Loading}>Working out the set…<//>`;
}

function Builder({ draft, error }) {
  const { view: outline, outbox } = draft;
  const { work, said: allSaid } = useMemo(() => draft.expected, [outline, outbox.waiting]);
  const lines = useMemo(() => new Map(outline.lines.map((it) => [it.concept_id, it])), [outline]);
  const said = useMemo(() => Map.groupBy(allSaid, (each) => each.concept_id), [allSaid]);
  const changes = useChanges(lines, outline.revision);
  const [chosen, select] = useState(outline.lines[0]?.concept_id);
  const search = useRef(null);
  const take = (step) => draft.take(step);

  function decide(concept_id, accepted, branch = false) {
    select(concept_id); // So that a note typed next goes with this answer.
    take({ kind: "answer", concept_id, accepted, branch });
  }
  useKeys({
    u: () => draft.turn("undo"),
    "ctrl+z": () => draft.turn("undo"),
    "shift+u": () => draft.turn("redo"),
    "ctrl+shift+z": () => draft.turn("redo"),
    "ctrl+y": () => draft.turn("redo"),
    "/": () => search.current.focus(),
  });

  const shared = { draft, outline, lines, said, selected: chosen, select, decide, take };
  const { isReadOnly } = draft;
  return html`
    <div class="builder" aria-busy=${outbox.state === "sending"} data-read-only=${isReadOnly || null}>
      <${Lead} draft=${draft} />
      <${TitleBar} ...${{ draft, work, error }} />
      <fieldset class="setup" disabled=${isReadOnly}>
        <${Seeds} ...${{ draft, work, take, search }} />
        <${Breadth} ...${{ outline, work, take }} />
      </fieldset>
      <${Reading} parts=${outline.reading} take=${take} />
      <${FoldedNotes} notes=${outline.notes} />
      <${Suggestions} draft=${draft} />
      <div class="panes">
        <${Proposal} ...${shared} allSaid=${allSaid} changed=${changes.ids} />
        <div class="side">
          <${Questions} ...${shared} />
          ${chosen !== undefined && html`<${Detail} key=${chosen} ...${shared} />`}
        </div>
      </div>
      <div class="foot">
        <${ChangeLine} changes=${changes} select=${select} />
        <span class="quiet keys">
          <kbd>A</kbd> accept <kbd>R</kbd> reject <kbd>Shift</kbd> whole branch <kbd>U</kbd> undo
        </span>
      </div>
    </div>
  `;
}

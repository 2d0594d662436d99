// A draft: its proposal on the left, and the questions and one concept's details on the right.
import { useRead } from "../api.js";
import { useKeys } from "../parts/keys.js";
import { Failure, FoldedNotes, Loading } from "../parts/states.js";
import { html, useEffect, useMemo, useRef, useState } from "../preact.js";
import { Breadth } from "./breadth.js";
import { ChangeLine, useChanges } from "./changes.js";
import { Detail } from "./detail.js";
import { Draft } from "./draft.js";
import { Proposal } from "./proposal.js";
import { Questions } from "./questions.js";
import { Reading } from "./reading.js";
import { Seeds } from "./seeds.js";
import { TitleBar } from "./title.js";

export function DraftView({ id }) {
  const [{ draft, error }, setOpened] = useState({});
  const redraw = () => setOpened((opened) => ({ ...opened }));
  const open = () =>
    Draft.open(id, redraw).then(
      (draft) => setOpened({ draft }),
      (error) => setOpened({ error }),
    );
  useEffect(() => void open(), []);
  if (draft) return html`<${Builder} draft=${draft} />`;
  return error ? html`<${Failure} error=${error} retry=${open} />` : html`<${Loading} />`;
}

/** The work, with ways to change it that can be undone. */
function useWork(draft) {
  const history = useRef([]).current;
  const { work } = draft.content;

  function change(changes) {
    history.push(draft.content.work);
    draft.change({ work: { ...draft.content.work, ...changes } });
  }
  function answer(given) {
    // An answer about a whole branch still holds for the rest of the branch.
    const stands = (old) => old.concept_id !== given.concept_id || (old.branch && !given.branch);
    change({ answers: [...draft.content.work.answers.filter(stands), given] });
  }
  // After a reload the history is gone, but the answers are still in order.
  const undo = () =>
    draft.change({ work: history.pop() ?? { ...work, answers: work.answers.slice(0, -1) } });
  return { work, change, answer, undo: (history.length || work.answers.length) && undo };
}

function Builder({ draft }) {
  const { work, change, answer, undo } = useWork(draft);
  const withoutNotes = work.answers.map(({ note, ...given }) => given);
  const read = useRead("outlines", { ...work, answers: withoutNotes });
  // Once the draft gets through, a server that was down is back.
  useEffect(() => void (draft.state === "kept" && read.error && read.reload()), [draft.state]);
  const outline = read.data;
  const lines = useMemo(() => new Map(outline?.lines.map((it) => [it.concept_id, it])), [outline]);
  const answers = useMemo(() => new Map(work.answers.map((it) => [it.concept_id, it])), [work]);
  const changes = useChanges(lines);
  const [chosen, select] = useState(null);
  const selected = chosen ?? outline?.lines[0]?.concept_id;
  const [notes, setNotes] = useState({});
  const questions = outline?.questions.filter((id) => lines.has(id) && !answers.has(id)) ?? [];
  const search = useRef(null);

  function decide(concept_id, accepted, branch = false) {
    if (concept_id === undefined) return;
    const note = notes[concept_id] ?? answers.get(concept_id)?.note ?? "";
    answer({ concept_id, accepted, branch, note });
  }
  function setNote(note) {
    setNotes({ ...notes, [selected]: note });
    const given = answers.get(selected);
    if (given) change({ answers: work.answers.map((it) => (it === given ? { ...it, note } : it)) });
  }
  const withdraw = () =>
    change({ answers: work.answers.filter((it) => it.concept_id !== selected) });

  useKeys({
    a: () => decide(selected, true),
    r: () => decide(selected, false),
    "shift+a": () => decide(selected, true, true),
    "shift+r": () => decide(selected, false, true),
    y: () => decide(questions[0], true),
    n: () => decide(questions[0], false),
    u: undo,
    "ctrl+z": undo,
    "/": () => search.current.focus(),
  });

  const isCurrent = Boolean(outline) && !read.loading && !read.error;
  const shared = { outline, lines, answers, selected, select, decide };
  return html`
    <div class="builder" aria-busy=${read.loading}>
      <${TitleBar} ...${{ draft, outline, isCurrent, undo }} />
      <div class="setup">
        <${Seeds} ...${{ work, change, search }} />
        ${outline && html`<${Breadth} cuts=${outline.cuts} cut=${work.cut} change=${change} />`}
      </div>
      <${Failure} error=${read.error} retry=${read.reload} />
      ${outline && html`<${Reading} parts=${outline.reading} ...${{ work, change }} />`}
      <${FoldedNotes} notes=${outline?.notes ?? []} />
      ${!outline && read.loading && html`<${Loading}>Working out the set…<//>`}
      ${
        outline &&
        html`
        <div class="panes">
          <${Proposal} ...${shared} changed=${changes.ids} />
          <div class="side">
            <${Questions} ...${shared} questions=${questions} />
            ${
              selected !== undefined &&
              html`<${Detail} key=${selected} ...${{ ...shared, setNote, withdraw }}
              note=${notes[selected] ?? answers.get(selected)?.note ?? ""} />`
            }
          </div>
        </div>
        <div class="foot">
          <${ChangeLine} changes=${changes} select=${select} />
          <span class="quiet">
            <kbd>A</kbd> accept <kbd>R</kbd> reject <kbd>Shift</kbd> whole branch <kbd>U</kbd> undo
          </span>
        </div>
      `
      }
    </div>
  `;
}

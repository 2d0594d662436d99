// Asks a language model about the draft: the site's own, or one in the person's chat window.
import { call, useAction, useRead } from "../api.js";
import { Failure } from "../parts/states.js";
import { html, useLayoutEffect, useRef, useState } from "../preact.js";

export function Assistant({ draft }) {
  const siteModel = useRead("assistant").data?.model;
  const action = useAction();
  const dialog = useRef(null);
  // `replies` are those pasted so far, and `request` is the text to paste next.
  const [talk, setTalk] = useState({});

  const isCurrent = (query) =>
    ["name", "description"].every((field) => (query[field] ?? "") === draft.expected.work[field]);
  const isUnderWay = Boolean(talk.request && talk.replies.length);
  useLayoutEffect(() => {
    const warn = (event) => isUnderWay && event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [isUnderWay]);

  const consult = (query, replies, model) =>
    action.run(async () => {
      query ??= await draft.part("query");
      const { advice, request, sent } = await call("POST", "advice", { query, replies, model });
      if (advice && !advice.calls) throw new Error(advice.notes.join(" "));
      setTalk({ query, replies, request, sent, model });
      if (!advice) return;
      if (!isCurrent(query)) throw new Error("Your words have changed meanwhile. Ask again.");
      draft.take({ kind: "advice", advice });
      if (replies) dialog.current.close();
    });
  function paste() {
    dialog.current.showModal();
    if (!talk.request || !isCurrent(talk.query)) consult(null, []);
  }
  const failure = html`<${Failure} error=${action.error} />`;
  const isOpen = dialog.current?.open;
  return html`
    <button onClick=${() => (siteModel ? consult() : paste())}
      title=${siteModel ? `Asks ${siteModel}` : "Through your own chat window"}>
      ${action.busy && !isOpen ? "Asking…" : "Ask AI"}
    </button>
    ${
      siteModel &&
      html`<button aria-label="What the AI is sent" title="What the AI is sent"
        onClick=${() => dialog.current.showModal()}>…</button>`
    }
    ${!isOpen && failure}
    <dialog class="card" ref=${dialog} aria-labelledby="assistant" onClose=${() => setTalk({ ...talk })}>
      <div class="stack">
        <div class="bar">
          <h2 id="assistant" class="grow">Ask a language model</h2>
          <button onClick=${() => dialog.current.close()}>Close</button>
        </div>
        <p class="quiet">
          It is sent your words and names from the vocabulary, and never a count. Its verdicts are
          marked as its own, yours overrule them, and Undo takes them all back.
        </p>
        ${
          talk.request
            ? html`<${Exchange} key=${talk.request} ...${talk} busy=${action.busy}
                onReply=${(reply, model) => consult(talk.query, [...talk.replies, reply], model)} />`
            : talk.sent?.map((text) => html`<pre tabindex="0">${text}</pre>`)
        }
        ${isOpen && failure}
        <div>
          <button class="link" onClick=${() => consult(null, [])}>
            ${talk.request ? "Start again, with the draft as it is now" : "Use my own chat window"}
          </button>
        </div>
      </div>
    </dialog>
  `;
}

function Exchange({ request, replies, model, busy, onReply }) {
  const copying = useAction();
  async function copy() {
    if (!navigator.clipboard) throw new Error("Copying needs HTTPS. Select the text instead.");
    await navigator.clipboard.writeText(request);
    return true;
  }
  function onSubmit(event) {
    event.preventDefault();
    onReply(event.target.reply.value, event.target.model.value.trim());
  }
  return html`
    <div class="bar">
      <strong class="grow">Request ${replies.length + 1}: paste it into your chat window</strong>
      <button onClick=${() => copying.run(copy)}>${copying.done ? "✓ Copied" : "Copy the request"}</button>
    </div>
    <${Failure} error=${copying.error} />
    <pre tabindex="0">${request}</pre>
    <form class="stack" onSubmit=${onSubmit}>
      <label class="field">Its reply <textarea name="reply" rows="4" required></textarea></label>
      <div class="bar">
        <input name="model" class="grow" aria-label="The model’s name" placeholder="The model’s name"
          maxlength="100" required defaultValue=${model} />
        <button class="primary" disabled=${busy}>Use this reply</button>
      </div>
    </form>
  `;
}

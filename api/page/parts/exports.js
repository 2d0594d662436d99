import { download, useAction, useRead } from "../api.js";
import { html, useRef } from "../preact.js";
import { Failure } from "./states.js";
import { UnlessTyping } from "./text-field.js";

const COPY = "Copy ATLAS JSON";

/**
 * Copies or downloads what `load` gives: `{name, expression, revision}`, and for a workbook `work`
 * and `about`. "Copied" shows for as long as that is the `revision` on the screen.
 */
export function Exports({ load, revision }) {
  const formats = useRead("formats");
  const [copying, saving] = [useAction(), useAction()];
  const menu = useRef(null);

  async function loaded() {
    const set = await load();
    if (!set.expression.items.length)
      throw new Error("The set is empty: there is nothing to export.");
    return set;
  }
  async function copy() {
    if (!navigator.clipboard) throw new Error("Copying needs HTTPS. Download the JSON instead.");
    const set = loaded();
    const type = "text/plain";
    const text = set.then(
      ({ expression }) => new Blob([JSON.stringify(expression, null, 2)], { type }),
    );
    text.catch(() => {}); // The failure is told through `set`.
    // The clipboard is asked at once, since a browser lets only a click write to it.
    const written = navigator.clipboard.write([new ClipboardItem({ [type]: text })]);
    return (await Promise.all([set, written]))[0];
  }
  function save(format) {
    menu.current.hidePopover();
    saving.run(async () => {
      const { name, expression, work, about } = await loaded();
      const record = format === "xlsx" && { work, about };
      await download("POST", `exports?format=${format}`, { name, expression, ...record });
    });
  }
  const isCopied = copying.done && copying.done.revision === revision;
  const failure = copying.error ? new Error(`Not copied. ${copying.error.message}`) : saving.error;
  return html`
    <button class="copy" onClick=${() => copying.run(copy)}>
      ${isCopied && html`<${UnlessTyping} otherwise=${COPY}>✓ Copied for ATLAS<//>`}
      ${!isCopied && (copying.busy ? "Copying…" : COPY)}
    </button>
    <button disabled=${saving.busy} popovertarget="formats" onClick=${formats.error && formats.reload}>
      ${saving.busy ? "Preparing…" : "Download ▾"}
    </button>
    <div id="formats" class="menu" popover="auto" ref=${menu}>
      ${formats.data?.map(
        ({ format, label }) => html`<button onClick=${() => save(format)}>${label}</button>`,
      )}
      <${Failure} error=${formats.error} />
    </div>
    <${Failure} error=${failure} />
  `;
}

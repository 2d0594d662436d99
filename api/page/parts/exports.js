import { download, useAction, useRead } from "../api.js";
import { html, useEffect, useRef, useState } from "../preact.js";
import { Failure } from "./states.js";

/** Copies or downloads `set`, which is `{name, expression}`. */
export function Exports({ set, disabled }) {
  const formats = useRead("formats");
  const action = useAction();
  const menu = useRef(null);
  const [copied, setCopied] = useState(false);
  useEffect(() => setCopied(false), [set.expression]);

  async function copy() {
    if (!navigator.clipboard) throw new Error("Copying needs HTTPS. Download the JSON instead.");
    await navigator.clipboard.writeText(JSON.stringify(set.expression, null, 2));
    setCopied(true);
  }
  function save(format) {
    menu.current.hidePopover();
    action.run(() => download("POST", `exports?format=${format}`, set));
  }
  return html`
    <button disabled=${disabled} onClick=${() => action.run(copy)}>
      ${copied ? "✓ Copied for ATLAS" : "Copy ATLAS JSON"}
    </button>
    <button disabled=${disabled || action.busy} popovertarget="formats">
      ${action.busy ? "Preparing…" : "Download ▾"}
    </button>
    <div id="formats" class="menu" popover="auto" ref=${menu}>
      ${formats.data?.map(
        ({ format, label }) => html`<button onClick=${() => save(format)}>${label}</button>`,
      )}
    </div>
    <${Failure} error=${action.error} />
  `;
}

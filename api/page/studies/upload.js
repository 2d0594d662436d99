import { html, useRef } from "../preact.js";

/** A button in a form that picks a file, and hands it to `send` with the form's fields. */
export function Upload({ label, busy, send }) {
  const picker = useRef(null);
  function onChange({ target }) {
    if (target.files.length) send(target.files[0], target.form.elements);
    target.value = "";
  }
  return html`
    <button type="button" disabled=${busy} onClick=${() => picker.current.click()}>${label}</button>
    <input type="file" hidden aria-label=${label} ref=${picker} onChange=${onChange} />
  `;
}

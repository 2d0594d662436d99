import { html, useEffect, useState } from "../preact.js";

/** A text box that reports its value when it is left or Enter is pressed, not at every letter. */
export function TextField({ value, onCommit, ...attributes }) {
  const [text, setText] = useState(value);
  useEffect(() => setText(value), [value]);
  return html`
    <input ...${attributes} value=${text} autocomplete="off"
      onInput=${(event) => setText(event.target.value)}
      onChange=${(event) => onCommit(event.target.value.trim())}
      onKeyDown=${(event) => ["Enter", "Escape"].includes(event.key) && event.target.blur()} />
  `;
}

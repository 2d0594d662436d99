import { html, useLayoutEffect, useRef, useState } from "../preact.js";

/**
 * A text box that reports its text when it is left or Enter is pressed, not at every letter; also
 * when it or the tab goes away. `onCommit` gets the value that the person began from as well.
 * What they are typing is never replaced. Until it is reported, the box has `data-unsent`.
 */
export function TextField({ value, onCommit, ...attributes }) {
  const [, redraw] = useState();
  const edit = useRef(null);

  function commit() {
    const { text, was, report } = edit.current ?? {};
    edit.current = null;
    if (report && text.trim() !== was) report(text.trim(), was);
    redraw({});
  }
  function onInput({ target }) {
    edit.current = { was: value, ...edit.current, text: target.value, report: onCommit };
    redraw({});
  }
  useLayoutEffect(() => {
    addEventListener("beforeunload", commit, { capture: true });
    return () => (removeEventListener("beforeunload", commit, { capture: true }), commit());
  }, []);
  return html`
    <input ...${attributes} value=${edit.current?.text ?? value} autocomplete="off"
      data-unsent=${edit.current ? "" : undefined} onInput=${onInput} onBlur=${commit}
      onKeyDown=${(event) => ["Enter", "Escape"].includes(event.key) && event.target.blur()} />
  `;
}

/** Its children, such as "Saved", which are not true while a box has text that was not reported. */
export const UnlessTyping = ({ otherwise, children }) =>
  html`<span class="unless-typing">${children}</span><span class="while-typing">${otherwise}</span>`;

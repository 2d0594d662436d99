// A box that completes a class's name. A new class is started only when that is chosen.
import { html, useState } from "../preact.js";
import { NO_CLASS } from "./project.js";

const MAX_OPTIONS = 7;
const folded = (text) => text.trim().toLowerCase().replace(/\s+/g, " ");
const wordsOf = (text) =>
  folded(text)
    .split(/[^\p{L}\p{N}]+/u)
    .filter(Boolean);

/** The class that has just this name, "" for no class, or undefined. */
export function classNamed(text, classes) {
  if (["", "none", "no class"].includes(folded(text))) return "";
  return classes.find((name) => folded(name) === folded(text));
}

function optionsFor(text, classes) {
  if (!text?.trim()) return [];
  const [exact, typed] = [classNamed(text, classes), wordsOf(text)];
  const begins = (name) => folded(name).startsWith(folded(text));
  const fits = (name) =>
    typed.length && typed.every((part) => wordsOf(name).some((word) => word.startsWith(part)));
  const names = [exact, ...classes.filter(begins), ...classes.filter(fits)];
  if (begins(NO_CLASS)) names.push("");
  const known = [...new Set(names)].filter((name) => name !== undefined).slice(0, MAX_OPTIONS);
  const started = exact === undefined ? [{ name: text.trim(), isNew: true }] : [];
  return [...known.map((name) => ({ name })), ...started];
}

/**
 * Shows `text` once something is typed, and `value` until then. Enter takes the marked option, as
 * Tab does if `picksOnTab`. Keys that it has no use for go to `onKeyDown`.
 */
export function ClassField(props) {
  const { id, classes, value = "", text, onText, onPick, picksOnTab, ...rest } = props;
  const { onKeyDown, onFocus, onBlur, ...attributes } = rest;
  const [isOpen, setOpen] = useState(false);
  const [moved, setMoved] = useState();
  const options = isOpen ? optionsFor(text, classes) : [];
  const marked = Math.min(moved ?? (options[0]?.isNew ? -1 : 0), options.length - 1);

  function type(next) {
    setMoved(undefined);
    setOpen(true);
    onText(next);
  }
  function onKey(event) {
    const { key } = event;
    if (event.isComposing || (key === "Enter" && event.repeat)) return;
    if (key === "Escape" && text !== undefined) return type(undefined);
    if (!options.length) return onKeyDown?.(event);
    if (key === "Tab" && picksOnTab && marked >= 0) onPick(options[marked].name);
    if (key === "Enter") marked < 0 ? setMoved(0) : onPick(options[marked].name);
    else if (key === "ArrowDown") setMoved(Math.min(marked + 1, options.length - 1));
    else if (key === "ArrowUp") setMoved(Math.max(marked - 1, 0));
    else return onKeyDown?.(event);
    event.preventDefault();
  }
  const option = ({ name, isNew }, index) => html`
    <li role="option" id="${id}-${index}" aria-selected=${index === marked}
      onMouseDown=${(event) => event.preventDefault()} onClick=${() => onPick(name)}>
      ${isNew ? `Start the class “${name}”` : name || NO_CLASS}
      ${index === marked && html`<kbd>${isNew ? "Enter to confirm" : "Enter"}</kbd>`}
      ${marked < 0 && html`<kbd>Enter twice</kbd>`}
    </li>
  `;
  return html`
    <div class="class-field">
      <input ...${attributes} id=${id} value=${text ?? value} maxlength="200" autocomplete="off"
        role="combobox" aria-autocomplete="list" aria-expanded=${options.length > 0}
        aria-controls=${options.length ? `${id}-options` : undefined}
        aria-activedescendant=${marked >= 0 ? `${id}-${marked}` : undefined}
        onInput=${(event) => type(event.target.value)} onKeyDown=${onKey}
        onFocus=${(event) => (setOpen(true), onFocus?.(event))}
        onBlur=${(event) => (setOpen(false), setMoved(undefined), onBlur?.(event))} />
      ${
        options.length > 0 &&
        html`<ul class="menu" role="listbox" id="${id}-options" aria-label="Classes"
          ref=${(list) => list?.scrollIntoView({ block: "nearest" })}>
          ${options.map(option)}
        </ul>`
      }
    </div>
  `;
}

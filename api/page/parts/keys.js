// A key or a click acts once, and a letter is no shortcut while the person is typing.
import { useLayoutEffect } from "../preact.js";

const TYPING = "textarea, select, input:not([type=range], [type=radio], [type=checkbox])";
/** A letter that follows typed text as closely as this is more of that text. */
const TYPING_PAUSE_MILLISECONDS = 1000;
/** A shortcut's letter waits so long for a second one, which would make it a word's first. */
const WORD_MILLISECONDS = 350;

const views = new Set();
let typedAt = -Infinity;
/** The letter that waits, with its action as it was when the key was pressed. */
let held;

function release() {
  const { action, timer } = held ?? {};
  held = undefined;
  clearTimeout(timer);
  action?.();
}

/** Words typed outside any field go to the one with `data-takes-words`, if there is one. */
function sendToField(start) {
  const field = document.querySelector("[data-takes-words]:enabled");
  if (!field) return;
  field.focus();
  field.value += (field.value && " ") + start;
  field.dispatchEvent(new Event("input"));
}

// The second click of a double click would land on whatever the first has put in its place.
function onClick(event) {
  if (event.detail < 2 || !event.target.closest("button, a, [role=button], [role=option]")) return;
  event.preventDefault();
  event.stopPropagation();
}

function onKeyDown(event) {
  const key = event.key?.toLowerCase() ?? "";
  const control = event.ctrlKey || event.metaKey ? "ctrl+" : "";
  // Some keyboards need Shift for digits and signs, so it counts only with letters.
  const shift = event.shiftKey && /^[a-z]$/.test(key) ? "shift+" : "";
  const name = control + shift + key;
  const action = [...views].find((actions) => actions[name])?.[name];
  const isInField = event.target.matches(TYPING);
  if (event.target.closest("dialog")) return;
  const isText = key.length === 1 && !control && !event.altKey;
  if (key === "shift") return;
  // The same shortcut again is no word.
  if (!isText || (held?.action && held.name === name)) release();
  // Text goes on though its field is gone or was never entered; these keys end it.
  if (["enter", "escape", "tab"].includes(key) || key.startsWith("arrow")) typedAt = -Infinity;
  const wait = (action, milliseconds) =>
    (held = { name, action, letter: event.key, timer: setTimeout(release, milliseconds) });
  if (isText && (isInField || held || event.timeStamp - typedAt < TYPING_PAUSE_MILLISECONDS)) {
    if (held) {
      held.action = undefined;
      if (!isInField) sendToField(held.letter);
      release();
    }
    typedAt = event.timeStamp;
  } else if (isText && !action) {
    if (key !== " ") wait(undefined, TYPING_PAUSE_MILLISECONDS);
  } else if (action && !isInField && !event.altKey && !event.repeat && !event.isComposing) {
    event.preventDefault();
    isText && /[a-z]/.test(key) ? wait(action, WORD_MILLISECONDS) : action();
  }
}

addEventListener("click", onClick, { capture: true });
addEventListener("pointerdown", () => (release(), (typedAt = -Infinity)));
addEventListener("beforeunload", release, { capture: true });
addEventListener("keydown", onKeyDown, { capture: true });

/** Runs `actions["a"]`, `actions["shift+a"]` or `actions["ctrl+z"]`, unless the user is typing. */
export function useKeys(actions) {
  useLayoutEffect(() => {
    views.add(actions);
    return () => views.delete(actions);
  });
}

// A key or a click acts once, and a letter is no shortcut while the person is typing.
import { useLayoutEffect } from "../preact.js";

const TYPING = "textarea, select, input:not([type=range], [type=radio], [type=checkbox])";
/** A letter that follows typed text as closely as this is more of that text. */
const TYPING_PAUSE_MILLISECONDS = 1000;

const views = new Set();
let typedAt = -Infinity;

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
  const isText = key.length === 1 && !control;
  // Text goes on though its field is gone or was never entered; these keys end it.
  if (["enter", "escape", "tab"].includes(key) || key.startsWith("arrow")) typedAt = -Infinity;
  if (isText && (isInField || !action || event.timeStamp - typedAt < TYPING_PAUSE_MILLISECONDS)) {
    typedAt = event.timeStamp;
  } else if (action && !isInField && !event.altKey && !event.repeat && !event.isComposing) {
    event.preventDefault();
    action();
  }
}

addEventListener("click", onClick, { capture: true });
addEventListener("pointerdown", () => (typedAt = -Infinity));
addEventListener("keydown", onKeyDown);

/** Runs `actions["a"]`, `actions["shift+a"]` or `actions["ctrl+z"]`, unless the user is typing. */
export function useKeys(actions) {
  useLayoutEffect(() => {
    views.add(actions);
    return () => views.delete(actions);
  });
}

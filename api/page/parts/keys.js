import { useLayoutEffect } from "../preact.js";

const TYPING = "textarea, select, input:not([type=range], [type=radio], [type=checkbox])";

/** Runs `actions["a"]`, `actions["shift+a"]` or `actions["ctrl+z"]`, unless the user is typing. */
export function useKeys(actions) {
  useLayoutEffect(() => {
    function onKeyDown(event) {
      if (event.altKey || event.repeat || event.target.matches(TYPING)) return;
      const key = event.key.toLowerCase();
      const control = event.ctrlKey || event.metaKey ? "ctrl+" : "";
      // Some keyboards need Shift for digits and signs, so it counts only with letters.
      const shift = event.shiftKey && /^[a-z]$/.test(key) ? "shift+" : "";
      const action = actions[control + shift + key];
      if (!action) return;
      event.preventDefault();
      action();
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  });
}

import { site } from "../format.js";
import { useState } from "../preact.js";

/** Text in the table's cells that is no answer yet, by row. Setting undefined forgets it. */
export function useTyped(path) {
  const storedAs = `typed ${JSON.stringify(site.caller.name)} ${path}`;
  const stored = () => JSON.parse(sessionStorage.getItem(storedAs)) ?? {};
  const [typed, setTyped] = useState(stored);
  function set(row, text) {
    sessionStorage.setItem(storedAs, JSON.stringify({ ...stored(), [row]: text }));
    setTyped(stored());
  }
  return [typed, set];
}

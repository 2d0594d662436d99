// What a project's view keeps over a reload: its filters in the address, and typed text in the tab.
import { site } from "../format.js";
import { useLayoutEffect, useState } from "../preact.js";

const inAddress = () => Object.fromEntries(new URLSearchParams(location.hash.split("?")[1]));
export const asQuery = (values) =>
  String(new URLSearchParams(Object.entries(values).filter(([, value]) => value)));

/** The address's query, and a function that changes it. Back returns to the part before. */
export function useQuery() {
  const [query, setQuery] = useState(inAddress);
  useLayoutEffect(() => {
    const follow = () => setQuery(inAddress());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  function change(values) {
    const before = inAddress();
    const after = { ...before, ...values };
    const address = [location.hash.split("?")[0], asQuery(after)].filter(Boolean).join("?");
    history[after.part === before.part ? "replaceState" : "pushState"](null, "", address);
    setQuery(inAddress());
  }
  return [query, change];
}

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

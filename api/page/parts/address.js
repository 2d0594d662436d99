// State that lives in the address, so that a link, a reload and Back all keep it.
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

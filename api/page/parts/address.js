import { useState } from "../preact.js";

const query = () => new URLSearchParams(location.hash.split("?").slice(1).join("?"));

/** A piece of state that lives in the address, so that a link, a reload and Back all keep it. */
export function useInAddress(name) {
  const [value, setValue] = useState(query().get(name) ?? "");
  function set(next) {
    const values = query();
    next ? values.set(name, next) : values.delete(name);
    history.replaceState(null, "", location.hash.split("?")[0] + (values.size ? `?${values}` : ""));
    setValue(next);
  }
  return [value, set];
}

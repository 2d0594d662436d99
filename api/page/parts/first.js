import { number } from "../format.js";
import { html, useState } from "../preact.js";

/** The first of a long list, and a button that shows more of it if there is more. */
export function useFirst(list, atFirst) {
  const [shown, setShown] = useState(atFirst);
  const more = html`
    <button class="link" onClick=${() => setShown(shown * 10)}>
      Show more (${number(list.length - shown)} left)
    </button>
  `;
  return [list.slice(0, shown), list.length > shown && more];
}

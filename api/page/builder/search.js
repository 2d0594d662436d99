import { useRead } from "../api.js";
import { inRecords } from "../format.js";
import { html, useEffect, useState } from "../preact.js";

const SUGGESTIONS = 9;

/** Several lines, or several words that each hold a digit, as ids and codes do. */
function isList(text) {
  const words = text.split(/[\s,;]+/).filter(Boolean);
  return text.includes("\n") || (words.length > 1 && words.every((word) => /\d/.test(word)));
}

const describe = (concept) => html`
  <span class="cut">${concept.name}</span>
  <span class="quiet">
    ${concept.standard ? concept.domain : `${concept.vocabulary} ${concept.code}`}
  </span>
  <span class="figure">${inRecords(concept.descendant_records)}</span>
`;

/**
 * A box that suggests concepts as one types. `onList` gets a pasted list. With `onWords`, a last
 * suggestion stands for the words themselves, for a phenotype that no one concept covers.
 */
export function ConceptSearch({ label, placeholder, onPick, onWords, onList, inputRef }) {
  const [text, setText] = useState("");
  const [active, setActive] = useState(0);
  const [hasFocus, setHasFocus] = useState(false);
  const [entered, setEntered] = useState(false);
  const words = text.trim();
  const found = useRead(words && `concepts?q=${encodeURIComponent(words)}&limit=${SUGGESTIONS}`);
  const concepts = (words && !found.error && found.data) || [];
  // Alone in the list it waits for the answer, or a concept could take its place under the pointer.
  const isAnswered = concepts.length > 0 || !(found.loading || found.error);
  const offersWords = onWords && isAnswered && /\p{L}{3}/u.test(words);
  const total = concepts.length + (offersWords ? 1 : 0);
  const isOpen = hasFocus && total > 0;

  function pick(index) {
    if (!concepts[index]) return onWords(words);
    setText("");
    onPick(concepts[index]);
  }
  // A quick typist presses Enter before the suggestions for the last letter are here.
  useEffect(() => {
    if (!entered || found.loading) return;
    setEntered(false);
    if (active < total) pick(active);
  }, [entered, found.loading]);

  function onKeyDown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && isOpen) setActive((active + step + total) % total);
    else if (event.key === "Enter") setEntered(true);
    else if (event.key === "Escape") words ? setText("") : event.target.blur();
    else return;
    event.preventDefault();
  }
  function onInput(event) {
    setText(event.target.value);
    setActive(0);
  }
  function onPaste(event) {
    const pasted = event.clipboardData.getData("text").trim();
    if (!onList || !isList(pasted)) return;
    event.preventDefault();
    onList(pasted);
  }

  const option = (content, index) => html`
    <li role="option" id="suggestion-${index}" aria-selected=${index === active}
      onMouseMove=${() => setActive(index)}
      onMouseDown=${(event) => event.preventDefault()} onClick=${() => pick(index)}>
      ${content}
    </li>
  `;
  const contents = concepts.map(describe);
  if (offersWords) contents.push(html`<strong>Every kind of “${words}”</strong>`);
  const nothing = found.error?.message ?? "Nothing matches. Try fewer words, a code or an id.";
  return html`
    <div class="search">
      <input role="combobox" aria-label=${label} placeholder=${placeholder} ref=${inputRef}
        aria-expanded=${isOpen} aria-controls="suggestions" aria-autocomplete="list"
        aria-activedescendant=${isOpen ? `suggestion-${active}` : undefined}
        autocomplete="off" maxlength="500" value=${text}
        onInput=${onInput} onKeyDown=${onKeyDown} onPaste=${onPaste}
        onFocus=${() => setHasFocus(true)} onBlur=${() => setHasFocus(false)} />
      <ul id="suggestions" class="menu" role="listbox" aria-label="Suggestions" hidden=${!isOpen}>
        ${contents.map(option)}
      </ul>
      ${
        hasFocus &&
        words &&
        !found.loading &&
        !isOpen &&
        html`<p class="menu quiet" role="status">${nothing}</p>`
      }
    </div>
  `;
}

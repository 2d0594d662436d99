import { useRead } from "../api.js";
import { inRecords } from "../format.js";
import { html, useState } from "../preact.js";

const SUGGESTIONS = 8;
const MAX_TYPED = 500;
/** The option that stands for the text itself. The others go by their concept's id. */
const WORDS = "words";

const describe = (concept) => html`
  <span class="cut">${concept.name}</span>
  <span class="quiet">
    ${concept.standard ? concept.domain : `${concept.vocabulary} ${concept.code}`}
  </span>
  <span class="figure">${inRecords(concept.descendant_records)}</span>
`;

/**
 * A box that suggests concepts as one types. Enter takes the marked option, which at first is the
 * text itself or, with `prefersConcept`, a concept that is on the screen for just these words.
 * `onText` and `onPick` also get a function that empties the box.
 */
export function ConceptSearch(props) {
  const { label, placeholder, wordsLabel, prefersConcept, onPick, onText, inputRef } = props;
  const [text, setText] = useState("");
  const [marked, mark] = useState(null);
  const [isWanted, setIsWanted] = useState(false);
  const words = text.trim();
  const found = useRead(words && `concepts?q=${encodeURIComponent(words)}&limit=${SUGGESTIONS}`);
  const concepts = (words && !found.error && found.data) || [];
  const keys = [WORDS, ...concepts.map((concept) => concept.concept_id)];
  const isWorded = !found.loading && !/\d.*[,;\s].*\d/.test(words);
  const usual = (prefersConcept && isWorded && keys[1]) || WORDS;
  const active = keys.includes(marked) ? marked : usual;
  const isOpen = isWanted && Boolean(words);
  const clear = () => setText((now) => (now === text ? "" : now));

  function pick(key) {
    setIsWanted(false);
    if (key === WORDS) onText(words, clear);
    else onPick(concepts[keys.indexOf(key) - 1], clear);
  }
  function onKeyDown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && isOpen) mark(keys.at((keys.indexOf(active) + step) % keys.length));
    else if (step) setIsWanted(true);
    else if (event.key === "Enter" && words && !event.isComposing) pick(isOpen ? active : WORDS);
    else if (event.key === "Escape") isOpen ? setIsWanted(false) : event.target.blur();
    else return;
    event.preventDefault();
  }
  function onInput(event) {
    setText(event.target.value);
    setIsWanted(true);
    mark(null);
  }
  // The box would join the lines, or cut the text short.
  function onPaste(event) {
    const pasted = event.clipboardData.getData("text").trim();
    if (pasted.length <= MAX_TYPED && !/[\n\t]/.test(pasted)) return;
    event.preventDefault();
    onText(pasted, clear);
  }

  const option = (content, index) => html`
    <li key=${keys[index]} role="option" id="suggestion-${keys[index]}"
      aria-selected=${keys[index] === active}
      onMouseDown=${(event) => event.preventDefault()} onClick=${() => pick(keys[index])}>
      ${content}
    </li>
  `;
  const own = html`<strong class="cut">${wordsLabel} “${words}”</strong>`;
  return html`
    <div class="search">
      <input role="combobox" aria-label=${label} placeholder=${placeholder} ref=${inputRef}
        aria-expanded=${isOpen} aria-controls="suggestions" aria-autocomplete="list"
        aria-activedescendant=${isOpen ? `suggestion-${active}` : undefined}
        autocomplete="off" maxlength=${MAX_TYPED} value=${text}
        onInput=${onInput} onKeyDown=${onKeyDown} onPaste=${onPaste}
        onFocus=${() => setIsWanted(true)} onBlur=${() => setIsWanted(false)} />
      <ul id="suggestions" class="menu" role="listbox" aria-label="Suggestions" hidden=${!isOpen}>
        ${isOpen && [own, ...concepts.map(describe)].map(option)}
      </ul>
    </div>
  `;
}

// Working the inbox from the keyboard. No shortcut answers an ask: one moves the focus to the button, and Enter
// presses that. So text that is typed into the wrong window approves nothing.

import { useDraft } from "../app/drafts.js";
import { go } from "../app/navigation.js";
import { IconButton } from "../ui/button.js";
import { Dialog } from "../ui/dialog.js";
import { useEvent } from "../ui/hooks.js";
import { html } from "../ui/html.js";
import { useRef, useState } from "../vendor/hooks.js";
import { Tick } from "./form-fields.js";

/** @type {[keys: string[], does: string][]} */
const HELP = [
  [["J", "K"], "Next and previous"],
  [["Enter"], "Open an entry of the history"],
  [["Shift A"], "Go to Approve or Send. Enter then presses it"],
  [["Shift D"], "Go to Deny. Enter then presses it"],
  [["E"], "Edit the arguments"],
  [["C"], "Add a comment"],
  [["R"], "Write an answer, a reply or an instruction"],
  [["X"], "Show the exact JSON"],
  [["Esc"], "Leave a field"],
  [["1", "2", "3"], "Waiting, History and Agents"],
  [["/"], "Search"],
  [["?"], "This list"],
];
const ITEMS = ".inbox section > article, .inbox .column > article, .inbox [data-entry]";
const FIELDS = "input, select, textarea";
const TYPED_IN = "input:not([type=checkbox], [type=radio]), select, textarea";

/** @param {ParentNode | null | undefined} scope @param {string} selector @returns {HTMLElement | null} */
const find = (scope, selector) => scope?.querySelector(selector) ?? null;

/** Does `work` once the page has been drawn again. @param {() => unknown} work */
const afterRender = (work) => setTimeout(work);

/** @param {Element | null | undefined} item */
function select(item) {
  const target = item?.matches("details") ? find(item, "summary") : /** @type {HTMLElement | undefined} */ (item);
  target?.focus({ preventScroll: true });
  target?.scrollIntoView({ block: target.offsetHeight > innerHeight * 0.8 ? "start" : "nearest" });
}

/** With nothing selected, it starts at the first that is in view. @param {Element | null} current @param {number} step */
function move(current, step) {
  const items = [...document.querySelectorAll(ITEMS)];
  const top = find(document, ".inbox")?.getBoundingClientRect().top ?? 0;
  select(current ? items[items.indexOf(current) + step] : items.find((it) => it.getBoundingClientRect().bottom > top));
}

/** Goes to what a card offers under `key`. @param {Element} item @param {string} key */
function reach(item, key) {
  const target = find(item, `[data-shortcut="${key}"]`) ?? (key === "r" ? find(item, `form :is(${FIELDS})`) : null);
  // Otherwise Enter would press whatever had the focus before.
  if (!target) return select(item);
  if (target.localName !== "summary") return target.focus();
  const fold = /** @type {HTMLDetailsElement} */ (target.parentElement);
  if (key === "x" || !fold.open) target.click();
  afterRender(() => find(fold, FIELDS)?.focus());
}

function search() {
  if (location.pathname !== "/inbox/history") go("/inbox/history");
  afterRender(() => find(document, '.inbox [type="search"]')?.focus());
}

/** A letter is in upper case only with Shift. On a keyboard of another script, it is the Latin letter of that key. @param {KeyboardEvent} event */
function keyOf({ key, code, shiftKey }) {
  const letter = /^\p{L}$/u.test(key) && (/^[a-z]$/i.test(key) ? key : /^Key(.)$/.exec(code)?.[1]);
  return letter ? (shiftKey ? letter.toUpperCase() : letter.toLowerCase()) : key;
}

export function Shortcuts() {
  const [isHelpOpen, setHelpOpen] = useState(false);
  const areOn = useDraft("shortcuts", true);
  /** The button that a shortcut has just gone to. */
  const reached = useRef(/** @type {Element | null} */ (null));

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const [target, key] = [/** @type {HTMLElement} */ (event.target), keyOf(event)];
    if (!areOn.value || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (document.querySelector("dialog[open]")) return;
    const item = target.closest(ITEMS);
    // Escape would also empty the search box.
    if (key === "Escape") return (event.preventDefault(), item ? select(item) : target.blur());
    if (target.matches(TYPED_IN) || key.length > 1) return;

    // Any character but a shortcut takes the focus off that button, and so does the space that would press it.
    const wasReached = reached.current === target;
    reached.current = null;
    if (wasReached) select(item);

    if (key === "j" || key === "k") move(item, key === "j" ? 1 : -1);
    else if (key === "/") search();
    else if (key === "?") setHelpOpen(true);
    else if (/^\d$/.test(key)) find(document, `[data-tab="${key}"]`)?.click();
    else if (item && "ADecrx".includes(key)) reach(item, key);
    else if (!wasReached) return;
    if (key === "A" || key === "D") reached.current = document.activeElement;
    event.preventDefault();
  }
  useEvent(document, "keydown", onKey);

  const rows = HELP.map(([keys, does]) => html`<dt>${keys.map((key) => html`<kbd>${key}</kbd>`)}</dt><dd>${does}</dd>`);
  return html`
    <${IconButton} class="quiet keys" icon="keyboard" label="Keyboard shortcuts" aria-keyshortcuts="?" onClick=${() => setHelpOpen(true)} />
    ${
      isHelpOpen &&
      html`
        <${Dialog} title="Keyboard shortcuts" onClose=${() => setHelpOpen(false)}>
          <dl class="pairs shortcuts">${rows}</dl>
          <${Tick} label="Use these shortcuts" checked=${areOn.value} onTick=${areOn.set} />
        <//>
      `
    }
  `;
}

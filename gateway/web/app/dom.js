// Building elements. Strings become text nodes and nothing here parses markup, so users' text stays text.

/** @typedef {Node | string | null | undefined | false | Child[]} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, any>} [props] Attributes, and listeners named `on…`. One that is null or false is left out.
 * @param {Child[]} children
 */
export function h(tag, props = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(props)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** @template {Element} E @param {E} element @param {Child[]} children */
export function fill(element, ...children) {
  const flat = /** @type {any[]} */ (children).flat(Infinity);
  element.replaceChildren(...flat.filter(Boolean));
  return element;
}

/** Makes `nodes` the children, leaving alone those that are in place, so that they keep focus and selection. @param {Element} parent @param {Node[]} nodes */
export function arrange(parent, nodes) {
  const wanted = new Set(nodes);
  for (const child of [...parent.childNodes]) if (!wanted.has(child)) child.remove();
  /** @type {Node | null} */
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** Opens in a new tab. A target that could run code leaves its label as text. @param {string} href @param {Child} label @param {Record<string, any>} [props] */
export function link(href, label, props = {}) {
  const isSafe = ["http:", "https:", "mailto:", "tel:"].includes(URL.parse(href, location.href)?.protocol ?? "");
  return isSafe && href
    ? h("a", { href, target: "_blank", rel: "noopener noreferrer", ...props }, label)
    : h("span", {}, label);
}

/** A button that is busy while `work` runs, and reports its failure. @param {Child} label @param {() => unknown} work @param {Record<string, any>} [props] */
export function button(label, work, props = {}) {
  const element = h("button", { type: "button", ...props }, label);
  element.addEventListener("click", () => busy(element, work));
  return element;
}

/** A form that is busy while `work` runs. The browser keeps nothing of it for the next person. @param {(data: FormData) => unknown} work @param {Record<string, any>} props @param {Child[]} children */
export function form(work, props, ...children) {
  const element = h("form", { autocomplete: "off", ...props }, children);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    busy(element, () => work(new FormData(element, event.submitter)));
  });
  return element;
}

/** `disabled` would take the focus away, so the element is only marked. @param {HTMLElement} element @param {() => unknown} work */
async function busy(element, work) {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    report(error);
  } finally {
    element.ariaBusy = null;
  }
}

/** @param {Child} label @param {HTMLElement} control @param {string} [hint] */
export function field(label, control, hint) {
  return h("label", { class: "field" }, h("span", {}, label), control, hint && h("small", {}, hint));
}

/** @param {unknown} error */
export function wordsOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/** Shows a failure, or any short notice, for a few seconds. @param {unknown} error */
export function report(error) {
  if (error instanceof DOMException && error.name === "AbortError") return;
  document.querySelector(".toast")?.remove();
  const toast = h("p", { class: "toast", role: "alert", popover: "manual" }, wordsOf(error));
  (document.querySelector("dialog[open]") ?? document.body).append(toast);
  toast.showPopover();
  setTimeout(() => toast.remove(), 7000);
}

/** Opens a modal dialog, which is removed when it closes. @param {string} title @param {Child[]} children */
export function dialog(title, ...children) {
  const close = button("Close", () => element.close(), { class: "quiet" });
  const element = h(
    "dialog",
    { "aria-label": title, onclose: () => element.remove() },
    h("header", {}, h("h2", {}, title), close),
    children,
  );
  document.body.append(element);
  element.showModal();
  return element;
}

/** @param {string} title @param {string} text @param {string} verb @returns {Promise<boolean>} */
export function confirmed(title, text, verb) {
  return new Promise((resolve) => {
    const element = dialog(
      title,
      h("p", {}, text),
      button(verb, () => element.close("yes"), { class: "destructive" }),
    );
    element.addEventListener("close", () => resolve(element.returnValue === "yes"));
  });
}

/** What stands where there is nothing to show. @param {string} title @param {Child[]} rest */
export function placeholder(title, ...rest) {
  return h("div", { class: "placeholder" }, h("h2", {}, title), rest);
}

export function loading() {
  return h("p", { class: "loading", role: "status" }, "Loading…");
}

// Where a message is written, with its files.

import { button, fill, form, h, report } from "../app/dom.js";
import { randomId, upload } from "../liaison.js";

/** @typedef {import("../liaison.js").Block} Block */

/**
 * @param {{client: import("../liaison.js").Client, kind: string, dropZone: HTMLElement}} place
 * @param {{send: (blocks: Block[], key: string) => Promise<unknown>, stop?: () => Promise<unknown>}} actions
 */
export function composer({ client, kind, dropZone }, { send, stop }) {
  /** @type {Map<File, Promise<Block>>} */
  const files = new Map();
  const chips = h("div", { class: "row" });
  // What was typed outlives a reload.
  const draftKey = `liaison.draft${location.pathname}`;
  const text = h(
    "textarea",
    { rows: 1, "aria-label": "Message", placeholder: "Write a message" },
    sessionStorage.getItem(draftKey),
  );
  /** The last send that failed. Sent again unchanged, it keeps its key, so it is never stored twice. */
  let attempt = { content: "", key: "" };

  const showFiles = () => {
    /** @param {File} file */
    const chip = (file) =>
      button(`${file.name} ✕`, () => (files.delete(file), showFiles()), {
        class: "chip",
        "aria-label": `Remove ${file.name}`,
      });
    fill(chips, [...files.keys()].map(chip));
  };
  /** @param {FileList | null | undefined} picked */
  const attach = (picked) => {
    for (const file of picked ?? []) {
      const uploading = upload(client, kind, file);
      files.set(file, uploading);
      uploading.catch((error) => {
        files.delete(file);
        showFiles();
        if (!client.signal?.aborted) report(`${file.name}: ${error.message}`);
      });
    }
    showFiles();
  };
  const submit = async () => {
    const [typed, attached] = [text.value, [...files.keys()]];
    const blocks = [
      ...(typed.trim() ? [{ type: "plain_text", text: typed }] : []),
      ...(await Promise.all(files.values())),
    ];
    if (!blocks.length) return;
    if (attempt.content !== JSON.stringify(blocks)) attempt = { content: JSON.stringify(blocks), key: randomId() };
    await send(blocks, attempt.key);
    attempt = { content: "", key: "" };
    if (text.value.startsWith(typed)) text.value = text.value.slice(typed.length);
    sessionStorage.removeItem(draftKey);
    attached.forEach((file) => files.delete(file));
    showFiles();
  };

  const picker = h("input", {
    type: "file",
    multiple: true,
    hidden: true,
    onchange: () => (attach(picker.files), (picker.value = "")),
  });
  const stopper = button("Stop", () => stop?.(), { hidden: true });
  const clip = button("+", () => picker.click(), {
    class: "quiet",
    "aria-label": "Attach a file",
    title: "Attach a file",
  });
  const element = form(
    submit,
    { class: "composer column" },
    chips,
    h("div", { class: "entry" }, clip, text, picker, stopper, h("button", { class: "primary" }, "Send")),
  );

  text.addEventListener("input", () => sessionStorage.setItem(draftKey, text.value));
  text.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    element.requestSubmit();
  });
  text.addEventListener("paste", (event) => attach(event.clipboardData?.files));
  dropZone.addEventListener(
    "dragover",
    (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault(),
  );
  dropZone.addEventListener("drop", (event) => {
    if (event.dataTransfer?.files.length) event.preventDefault();
    attach(event.dataTransfer?.files);
  });
  // On a phone, focus would raise the keyboard over what the member came to read.
  const focus = () => matchMedia("(hover: hover)").matches && text.focus();
  return { element, focus, setRunning: (/** @type {boolean} */ running) => (stopper.hidden = !running) };
}

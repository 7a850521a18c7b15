// The panel of a conversation's documents: reading, editing, history, differences and restoring.

import { diff, showDiff } from "../app/diff.js";
import { button, field, fill, form, h, loading, placeholder, report } from "../app/dom.js";
import { timestamp } from "../app/time.js";
import { ApiError } from "../liaison.js";
import { documentView } from "./blocks.js";

/** @typedef {{id: string, artifactType: string, versionId: string, nameHint: string | null, payload: any}} Head */

/** @type {Record<string, string>} */
const ORIGINS = { agent_edit: "wrote", member_edit: "edited", autosave: "edited", restore: "restored" };

/** @param {Head} version */
const isMarkdown = ({ artifactType, payload }) => artifactType === "document" && typeof payload.markdown === "string";
/** @param {Head} version @returns {string} */
const textOf = (version) => (isMarkdown(version) ? version.payload.markdown : JSON.stringify(version.payload, null, 2));
/** @param {Head} head */
const nameOf = (head) => head.nameHint ?? "Untitled";

/** @param {import("../liaison.js").Conversation} conversation @param {() => void} onClose */
export function artifactPanel({ client, assistant, path: conversation }, onClose) {
  const path = `${conversation}/artifacts`;
  const body = h("div", { class: "stack" }, loading());
  const header = h("header", {}, h("h2", {}, "Documents"), button("Close", onClose, { class: "quiet" }));
  const element = h("aside", { class: "panel", "aria-label": "Documents", hidden: true }, header, body);
  /** Shows the view again with fresh data. Null while that would throw away what the member is doing. @type {(() => Promise<void>) | null} */
  let current = list;

  async function list() {
    current = list;
    /** @type {Head[]} */
    const heads = (await client.call("GET", path)).artifacts;
    if (current !== list) return;
    const rows = heads.map((head) =>
      h(
        "li",
        {},
        button(nameOf(head), () => read(head.id), { class: "quiet" }),
      ),
    );
    const none = placeholder("No documents yet", h("p", {}, "The assistant's shortlists and drafts appear here."));
    fill(
      body,
      rows.length ? h("ul", { class: "rows" }, rows) : none,
      button("New document", () => edit()),
    );
  }

  /** A Markdown document as blocks. Any other artifact, or text that the server refuses, is shown as its source. @param {Head} head */
  async function render(head) {
    const source = h("pre", { tabindex: 0 }, textOf(head));
    if (!isMarkdown(head)) return source;
    try {
      const { blocks } = await client.call("POST", `${assistant}/markdown`, { body: { markdown: textOf(head) } });
      return documentView(blocks);
    } catch (error) {
      if (error instanceof ApiError && error.status === 422) return source;
      throw error;
    }
  }

  /** @param {string} id */
  async function read(id) {
    const again = (current = () => read(id));
    const head = await client.call("GET", `${path}/${id}`);
    const content = await render(head);
    if (current !== again) return;
    const actions = [
      button("All documents", list, { class: "quiet" }),
      head.artifactType === "document" && button("Edit", () => edit(head)),
      button("History", () => history(head)),
    ];
    fill(body, h("div", { class: "row" }, actions), h("h3", {}, nameOf(head)), content);
  }

  /** @param {Head} [head] */
  function edit(head) {
    current = null;
    const name = h("input", { value: head?.nameHint, maxlength: 500 });
    const text = h("textarea", { class: "code", rows: 16 }, head?.payload.markdown);
    const conflict = h("div", { class: "stack" });
    const save = async () => {
      const version = { payload: { ...head?.payload, markdown: text.value }, nameHint: name.value };
      const body = head
        ? { ...version, expectedHeadVersionId: head.versionId }
        : { ...version, artifactType: "document" };
      try {
        await read((await client.call("POST", head ? `${path}/${head.id}/versions` : path, { body })).id);
      } catch (error) {
        if (!(head && error instanceof ApiError && error.body?.head)) throw error;
        const warning =
          "Somebody changed this while you were editing, as shown below. Take in what you want to keep, and save again.";
        fill(
          conflict,
          h("p", { class: "problem", role: "alert" }, warning),
          showDiff(diff(textOf(head), textOf(error.body.head))),
        );
        head = error.body.head;
      }
    };
    const actions = h(
      "div",
      { class: "row" },
      h("button", { class: "primary" }, "Save"),
      button("Cancel", () => (head ? read(head.id) : list())),
    );
    fill(body, form(save, { class: "stack" }, field("Name", name), field("Markdown", text), conflict, actions));
    text.focus();
  }

  /** @param {Head} head */
  async function history(head) {
    current = null;
    const [versions, rows] = [`${path}/${head.id}/versions`, h("ol", { class: "stack versions" })];
    /** @param {any} version */
    const changes = async ({ versionId, versionOrdinal }) => {
      const [earlier] = (await client.call("GET", `${versions}?limit=1&before_ordinal=${versionOrdinal}`)).versions;
      const before = earlier ? textOf(await client.call("GET", `${versions}/${earlier.versionId}`)) : "";
      return showDiff(diff(before, textOf(await client.call("GET", `${versions}/${versionId}`))));
    };
    /** @param {any} version */
    const row = (version) => {
      const restore = () => client.call("POST", `${versions}/${version.versionId}/restore`).then(() => read(head.id));
      const summary = h(
        "summary",
        {},
        `${version.author} ${ORIGINS[version.origin] ?? "changed"} it, `,
        timestamp(version.createdAt),
      );
      const details = h("details", { class: "stack" }, summary);
      const load = async () =>
        details.append(await changes(version), version.isHead ? "" : button("Restore this version", restore));
      details.addEventListener("toggle", () => load().catch(report), { once: true });
      return h("li", {}, details);
    };
    const more = async (query = "") => {
      const page = await client.call("GET", versions + query);
      rows.append(...page.versions.map(row));
      const older =
        page.nextBeforeOrdinal != null &&
        button("Older versions", () => more(`?before_ordinal=${page.nextBeforeOrdinal}`));
      fill(
        body,
        button(`Back to ${nameOf(head)}`, () => read(head.id), { class: "quiet" }),
        h("h3", {}, "History"),
        rows,
        older,
      );
    };
    await more();
  }

  return { element, refresh: () => element.hidden || current?.().catch(report) };
}

// A document's versions: what each changed, and restoring one.

import { go } from "../../app/navigation.js";
import { ApiError } from "../../liaison.js";
import { Button } from "../../ui/button.js";
import { Diff, diff } from "../../ui/diff.js";
import { useLoad } from "../../ui/hooks.js";
import { html } from "../../ui/html.js";
import { Pending, Problem } from "../../ui/notices.js";
import { Timestamp } from "../../ui/time.js";
import { useState } from "../../vendor/hooks.js";
import { useChat } from "../context.js";
import { VERSIONS, nameOf, textOf, urlOf } from "./document.js";

/** @typedef {import("./document.js").Head} Head */
/** @typedef {import("../../app/api-types.js").Schema["ArtifactVersionSummary"]} Summary */

const VERSION = "/artifacts/{artifact_id}/versions/{version_id}";
const OVERTAKEN =
  "Nothing was restored: the document has changed since this list was shown. Look at the newest version first.";
const ORIGINS = { agent_edit: "wrote", member_edit: "edited", autosave: "edited", restore: "restored" };

/** The list stands still, so a restore replaces only a head that it has shown. @param {{head: Head, onRestored: (head: Head) => void}} props */
export function History({ head, onRestored }) {
  const { api, place } = useChat();
  const [notice, setNotice] = useState("");
  const path = { artifact_id: head.id };
  const { data, error, reload, set } = useLoad((signal) => api.get(VERSIONS, { path, signal }), []);
  if (!data) return html`<${Pending} error=${error} />`;

  const older = async () => {
    const page = await api.get(VERSIONS, { path, query: { before_ordinal: data.nextBeforeOrdinal } });
    set({ ...page, versions: [...data.versions, ...page.versions] });
  };
  /** @param {string} version_id @param {string} text */
  const restore = async (version_id, text) => {
    const body = { expectedHeadVersionId: data.versions[0].versionId };
    try {
      onRestored(await api.post(`${VERSION}/restore`, { path: { ...path, version_id }, body }));
    } catch (error) {
      if (!(error instanceof ApiError && error.body?.head)) throw error;
      // It is there already, by a try whose answer was lost.
      if (textOf(error.body.head) === text) return onRestored(error.body.head);
      setNotice(OVERTAKEN);
      await reload();
    }
  };
  return html`
    <div class="row">
      <h3 class="name">History</h3>
      <${Button} class="quiet" onClick=${() => go(urlOf(place, head.id))}>Back to <bdi>${nameOf(head)}</bdi><//>
    </div>
    <${Problem} error=${notice} />
    <ol class="stack history">
      ${data.versions.map((version) => html`<${Version} key=${version.versionId} version=${version} onRestore=${restore} />`)}
    </ol>
    ${data.nextBeforeOrdinal != null && html`<${Button} onClick=${older}>Older versions<//>`}
  `;
}

/** @param {{version: Summary, onRestore: (id: string, text: string) => Promise<void>}} props */
function Version({ version: { artifactId, versionId, versionOrdinal, author, origin, createdAt, isHead }, onRestore }) {
  const { api } = useChat();
  const [isOpen, setOpen] = useState(false);
  /** @param {AbortSignal} signal */
  const compare = async (signal) => {
    const path = { artifact_id: artifactId };
    /** @param {string} version_id */
    const read = async (version_id) => textOf(await api.get(VERSION, { path: { ...path, version_id }, signal }));
    const { versions } = await api.get(VERSIONS, { path, query: { limit: 1, before_ordinal: versionOrdinal }, signal });
    const [before, text] = await Promise.all([versions[0] ? read(versions[0].versionId) : "", read(versionId)]);
    return { text, lines: diff(before, text) };
  };
  const { data, error } = useLoad(async (signal) => (isOpen ? compare(signal) : undefined), [isOpen]);
  const changes = () => html`
    <${Diff} lines=${data?.lines} />
    ${!isHead && html`<${Button} icon="rotate-ccw" onClick=${() => onRestore(versionId, data?.text ?? "")}>Restore this version<//>`}
  `;
  return html`
    <li>
      <details onToggle=${(/** @type {any} */ event) => setOpen(event.target.open)}>
        <summary><bdi>${author}</bdi> ${origin ? ORIGINS[origin] : "changed"} it, <${Timestamp} time=${createdAt} /></summary>
        ${isOpen && (data ? changes() : html`<${Pending} error=${error} />`)}
      </details>
    </li>
  `;
}

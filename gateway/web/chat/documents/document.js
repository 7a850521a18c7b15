// What the panel's views share.

import { go } from "../../app/navigation.js";
import { pathOf } from "../context.js";

/** @typedef {import("../../app/api-types.js").Schema["ArtifactHead"]} Head */
/** @typedef {Pick<Head, "artifactType" | "payload">} Version */

export const ARTIFACT = "/artifacts/{artifact_id}";
export const VERSIONS = "/artifacts/{artifact_id}/versions";
/** In place of the id of a document that is not saved yet. */
export const NEW = "new";

/** @param {Version} version */
export const isMarkdown = ({ artifactType, payload }) =>
  artifactType === "document" && typeof payload.markdown === "string";

/** @param {Version} version */
export const textOf = (version) =>
  isMarkdown(version) ? String(version.payload.markdown) : JSON.stringify(version.payload, null, 2);

/** @param {Head} head */
export const nameOf = (head) => head.nameHint || "Untitled";

/** The panel's view is in the URL, so that Back and a reload find it. @param {import("../context.js").Place} place @param {"edit" | "history"} [view] */
export const urlOf = (place, id = "", view = undefined) =>
  `${pathOf(place)}?documents${id && `=${id}`}${view ? `&${view}` : ""}`;

/** Shows a document that was just saved, unless the member has left it meanwhile. @param {import("../context.js").Place} place @param {string} id */
export function showSaved(place, id, savedFrom = id) {
  const isThere =
    location.pathname === pathOf(place) && new URLSearchParams(location.search).get("documents") === savedFrom;
  if (isThere) go(urlOf(place, id), { replace: true });
}

/** The name of a document's unsaved edit. @param {import("../context.js").Place} place @param {string} id */
export const editName = (place, id) => `document/${place.id}/${id}`;

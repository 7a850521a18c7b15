// A file that a member attached.

import { ApiError } from "../liaison.js";
import { Button } from "../ui/button.js";
import { useLoad } from "../ui/hooks.js";
import { html } from "../ui/html.js";
import { Icon } from "../ui/icon.js";
import { openFile } from "../ui/link.js";
import { useState } from "../vendor/hooks.js";
import { useChat } from "./context.js";

/** A file with any other ending is not fetched just to learn that it is no picture. */
const MAY_BE_IMAGE = /\.(png|jpe?g|webp|gif)$|^[^.]*$/i;

/** @param {{block: import("../app/api-types.js").Schema["UserFileRefBlock"]}} props */
export function FileBlock({ block: { ref, alt } }) {
  const { api } = useChat();
  const name = alt || "Attached file";
  const [isImage, setImage] = useState(/** @type {boolean | undefined} */ (MAY_BE_IMAGE.test(name) && undefined));
  // A URL lasts only minutes, so each opening asks for a fresh one.
  const locate = async () =>
    (await api.get("/files/{file_id}/content", { path: { file_id: ref.split("/").pop() ?? "" } })).getUrl;
  const { data: url, error } = useLoad(locate, [ref]);
  if (error instanceof ApiError && error.status === 404)
    return html`<p class="muted"><${Icon} name="paperclip" /> <bdi>${name}</bdi> (deleted)</p>`;
  const image = html`<img src=${url} alt=${name} hidden=${!isImage} onLoad=${() => setImage(true)} onError=${() => setImage(false)} />`;
  return html`
    <${Button} class="quiet file" onClick=${() => locate().then(openFile)}>
      ${url && isImage !== false && image}
      ${!isImage && html`<${Icon} name="paperclip" /><bdi>${name}</bdi>`}
    <//>
  `;
}

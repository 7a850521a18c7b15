// Starts the page that the URL names.

import { Failure } from "../ui/failure.js";
import { html } from "../ui/html.js";
import { show } from "./root.js";
import { restore } from "./session.js";

try {
  const [, first, id] = location.pathname.split("/");
  if (first === "answer") {
    const { AnswerPage } = await import("../asks/answer-page.js");
    show(html`<${AnswerPage} id=${id} token=${location.hash.slice(1)} />`);
  } else if (first === "docs") {
    const { ReferencePage } = await import("../reference/page.js");
    show(html`<${ReferencePage} />`);
  } else {
    const { Shell } = await import("./shell.js");
    await restore((session) => show(html`<${Shell} session=${session} />`));
  }
} catch (error) {
  show(html`
    <main class="page">
      <h1 class="unseen">Liaison</h1>
      <${Failure} error=${error} />
    </main>
  `);
}

// Starts the page that the URL names.

import { Button } from "../ui/button.js";
import { html } from "../ui/html.js";
import { Placeholder } from "../ui/notices.js";
import { wordsOf } from "./errors.js";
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
      <${Placeholder} icon="circle-exclamation-point" title=${wordsOf(error)}>
        <${Button} onClick=${() => location.reload()}>Try again<//>
      <//>
    </main>
  `);
}

// The API reference: the server's own `/openapi.json`, one operation or guide at a time. The URL's fragment says which.

import { PageClient } from "../app/api.js";
import { Brand } from "../ui/brand.js";
import { IconButton } from "../ui/button.js";
import { useEvent, useLoad, useTitle } from "../ui/hooks.js";
import { classes, html } from "../ui/html.js";
import { Icon } from "../ui/icon.js";
import { Pending, Placeholder } from "../ui/notices.js";
import { useLayoutEffect, useRef, useState } from "../vendor/hooks.js";
import { Contents } from "./contents.js";
import { Overview, Setup, Walkthrough } from "./guides.js";
import { OpenApi } from "./openapi.js";
import { OperationView } from "./operation.js";

// Only this page needs its style, and it is not shown without.
await new Promise((onload, reject) => {
  const onerror = () => reject(new Error("Liaison cannot be reached. Check your connection, and try again."));
  const link = { rel: "stylesheet", href: "/web/style/reference.css", onload, onerror };
  document.head.append(Object.assign(document.createElement("link"), link));
});

export function ReferencePage() {
  const { data: api, error } = useLoad(
    async (signal) => new OpenApi(await new PageClient({}).call("GET", "/openapi.json", { signal })),
    [],
  );
  // A narrow screen has room for the contents or for what they lead to.
  const [showsContents, showContents] = useState(false);
  return html`
    <header class="bar">
      <${Brand} />
      <nav aria-label="Pages">
        <a href="#" aria-current="page"><${Icon} name="book-open" />API reference</a>
        <a href="/"><${Icon} name="message-square" />Chat</a>
      </nav>
      <${IconButton}
        class="quiet contents-toggle"
        icon=${showsContents ? "x" : "menu"}
        label="Contents"
        repeats
        aria-expanded=${showsContents}
        onClick=${() => showContents(!showsContents)}
      />
    </header>
    ${
      api
        ? html`<${Reference} api=${api} showsContents=${showsContents} onLeave=${() => showContents(false)} />`
        : html`<main class="page"><h1 class="unseen">API reference</h1><${Pending} error=${error} /></main>`
    }
  `;
}

/** @param {{api: OpenApi, showsContents: boolean, onLeave: () => void}} props `onLeave` is called when the contents have led somewhere. */
function Reference({ api, showsContents, onLeave }) {
  const [fragment, setFragment] = useState(location.hash);
  useEvent(window, "hashchange", () => (setFragment(location.hash), onLeave()));
  /** A link to what is showing changes no fragment. @param {MouseEvent} event */
  const leaveByCurrent = ({ target }) => /** @type {Element} */ (target).closest("a[aria-current]") && onLeave();
  const [id, position = "1"] = fragment.slice(1).split("/");
  const [title, view] = viewOf(api, id, Number(position));
  useTitle(title);

  const layout = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => {
    layout.current?.querySelector("main")?.scrollTo(0, 0);
    // What was chosen is otherwise a whole list of links away.
    layout.current?.querySelector("h1")?.focus();
  }, [id]);
  useLayoutEffect(() => {
    layout.current?.querySelector("nav [aria-current]")?.scrollIntoView({ block: "nearest" });
  }, [id, showsContents]);
  return html`
    <div ref=${layout} class=${classes("reference", showsContents && "shows-contents")} onClick=${leaveByCurrent}>
      <${Contents} api=${api} current=${id} />
      <main class="page"><div key=${id}>${view}</div></main>
    </div>
  `;
}

/** @param {OpenApi} api @param {string} id @param {number} position @returns {[title: string, view: import("../ui/html.js").Children]} */
function viewOf(api, id, position) {
  const [operation, walkthrough] = [api.operations.get(id), api.walkthroughs.find((it) => it.id === id)];
  if (operation)
    return [operation.summary, html`<${OperationView} api=${api} operation=${operation} position=${position} />`];
  if (walkthrough) return [walkthrough.title, html`<${Walkthrough} api=${api} walkthrough=${walkthrough} />`];
  if (id === "setup") return ["Set up your shell", html`<${Setup} api=${api} />`];
  if (!id) return ["API reference", html`<${Overview} api=${api} />`];
  const missing = html`
    <h1 class="unseen" tabindex="-1">Not found</h1>
    <${Placeholder} icon="circle-question-mark" title="There is no operation ${id}."><a href="#">Go to the overview</a><//>
  `;
  return ["Not found", missing];
}

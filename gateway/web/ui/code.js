// A block of code, highlighted if its language is known.

import { useMemo } from "../vendor/hooks.js";
import { CopyButton } from "./button.js";
import { html } from "./html.js";
import { lazyModule } from "./lazy.js";

/** @typedef {string | {scope?: string, children: Token[]}} Token */

/** Longer code is shown plain: some grammars take more than linear time. */
const MAX_HIGHLIGHTED = 20_000;

const useHighlighter = lazyModule(() => import("../vendor/highlight.js"));

/** @param {{text: string, language?: string | null, label?: string | null, copies?: string}} props `copies` is what Copy gives, if not `text`. */
export function Code({ text, language, label = language, copies = text }) {
  const hljs = useHighlighter(Boolean(language))?.default;
  const content = useMemo(() => {
    if (text.length > MAX_HIGHLIGHTED || !hljs?.getLanguage(language)) return text;
    // The library's own output is markup, which these pages never parse. This is the tree that it is written from.
    return spansOf(hljs.highlight(text, { language, ignoreIllegals: true })._emitter.rootNode);
  }, [text, language, hljs]);
  return html`
    <figure class="code-block" dir="ltr">
      <figcaption><span>${label}</span><${CopyButton} text=${copies} label="Copy code" /></figcaption>
      <pre tabindex="0"><code>${content}</code></pre>
    </figure>
  `;
}

/** @param {Token} token @returns {import("./html.js").Children} */
function spansOf(token) {
  if (typeof token === "string") return token;
  const children = token.children.map(spansOf);
  return token.scope ? html`<span class="token-${token.scope.split(/[.:]/)[0]}">${children}</span>` : children;
}

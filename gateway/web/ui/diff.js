// Differences between texts, line by line.

import { html } from "./html.js";

/** Past this many pairs of changed lines, the whole changed part is shown as removed and added. */
const MAX_PAIRS = 4_000_000;
const HUNK = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/;

/** Lines in the unified style: each starts with a space, `-` or `+`. @param {string} before @param {string} after */
export function diff(before, after) {
  const [old, now] = [before.split("\n"), after.split("\n")];
  const [head, tail] = [/** @type {string[]} */ ([]), /** @type {string[]} */ ([])];
  while (old.length && now.length && old.at(-1) === now.at(-1)) tail.push(` ${(old.pop(), now.pop())}`);
  while (head.length < Math.min(old.length, now.length) && old[head.length] === now[head.length])
    head.push(` ${old[head.length]}`);
  return [...head, ...middle(old.slice(head.length), now.slice(head.length)), ...tail.reverse()];
}

/** By the longest common subsequence. @param {string[]} old @param {string[]} now */
function middle(old, now) {
  if (old.length * now.length > MAX_PAIRS) return [...old.map((line) => `-${line}`), ...now.map((line) => `+${line}`)];
  const common = Array.from({ length: old.length + 1 }, () => new Uint16Array(now.length + 1));
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = now.length - 1; j >= 0; j--) {
      common[i][j] = old[i] === now[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const lines = [];
  for (let i = 0, j = 0; i < old.length || j < now.length;) {
    if (old[i] === now[j]) lines.push(` ${(i++, now[j++])}`);
    else if (j === now.length || (i < old.length && common[i + 1][j] >= common[i][j + 1])) lines.push(`-${old[i++]}`);
    else lines.push(`+${now[j++]}`);
  }
  return lines;
}

/**
 * A removed `-- x` and an added `++ y` begin as a file's header does. They are one only outside a hunk, whose
 * counts say where it ends, and right before the next.
 * @param {{lines: string[]}} props
 */
export function Diff({ lines }) {
  let [oldLeft, newLeft, headerEnd] = [0, 0, 0];
  /** @param {number} n */
  const startsHeader = (n) =>
    lines[n]?.startsWith("--- ") && lines[n + 1]?.startsWith("+++ ") && HUNK.test(lines[n + 2]);
  /** @param {string} line @param {number} n */
  const tag = (line, n) => {
    const hunk = HUNK.exec(line);
    if (hunk) [oldLeft, newLeft] = [Number(hunk[1] ?? 1), Number(hunk[2] ?? 1)];
    else if (oldLeft <= 0 && newLeft <= 0 && startsHeader(n)) headerEnd = n + 2;
    if (hunk || n < headerEnd) return "b";
    if (/^[- ]|^$/.test(line)) oldLeft--;
    if (/^[+ ]|^$/.test(line)) newLeft--;
    return line.startsWith("+") ? "ins" : line.startsWith("-") ? "del" : "span";
  };
  const rows = lines.map((line, n) => html`<${tag(line, n)}>${line || " "}<//>`);
  return html`<pre class="diff" dir="ltr"><code>${rows}</code></pre>`;
}

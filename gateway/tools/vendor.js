// Writes gateway/web/vendor from the packages that package-lock.json pins. The result is committed, so that
// building Liaison needs no Node.js.

import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";

const MODULES = new URL("node_modules/", import.meta.url);
const VENDOR = new URL("../web/vendor/", import.meta.url);

const PACKAGES = ["preact", "htm", "marked", "temml", "@highlightjs/cdn-assets", "lucide-static"];
const ICONS = `
  arrow-down arrow-left arrow-up ban bell bell-off book-open bot braces brain car check chevron-down
  chevron-left chevron-right circle-check circle-exclamation-point circle-question-mark circle-x clock copy download
  external-link file file-text funnel house image inbox info key-round keyboard
  loader-circle lock log-out map-pin menu message-square paperclip pause pencil phone play plus refresh-cw rotate-ccw
  rotate-ccw-clock search send settings shield-check shopping-bag smartphone sparkles square square-pen tag
  thumbs-down thumbs-up trash triangle-exclamation-point user users wrench x`;

/** @param {string} path */
const read = (path) => readFileSync(new URL(path, MODULES), "utf8").replace(/^\/\/# sourceMappingURL=.*\n?/m, "");
/** @param {string} name @param {string | Uint8Array} content */
const write = (name, content) => writeFileSync(new URL(name, VENDOR), content);

/** @param {string} name @param {string} source @param {string} declarations What the type checker reads in its place. */
function module(name, source, declarations) {
  write(`${name}.js`, source);
  write(`${name}.d.ts`, `${declarations}\n`);
}

/** @param {string} path */
const installed = (path) => `"../../tools/node_modules/${path}"`;

rmSync(VENDOR, { recursive: true, force: true });
mkdirSync(VENDOR);

module("preact", read("preact/dist/preact.mjs"), `export * from ${installed("preact/src/index.js")};`);
// A bare name would need an import map, which is an inline script.
const hooks = read("preact/hooks/dist/hooks.mjs").replace('from"preact"', 'from"./preact.js"');
module("hooks", hooks, `export * from ${installed("preact/hooks/src/index.js")};`);
module("htm", read("htm/dist/htm.mjs"), `export { default } from ${installed("htm/dist/htm.js")};`);
module("marked", read("marked/lib/marked.esm.js"), `export * from ${installed("marked/lib/marked.js")};`);
module(
  "temml",
  `${read("temml/dist/temml.min.js")}\nexport default temml;\n`,
  `export { default } from ${installed("temml/dist/temml.js")};`,
);
write("temml.css", read("temml/dist/Temml-Local.css"));
write("Temml.woff2", readFileSync(new URL("temml/dist/Temml.woff2", MODULES)));
module(
  "highlight",
  read("@highlightjs/cdn-assets/es/highlight.min.js"),
  "declare const hljs: any;\nexport default hljs;",
);

const shapes = JSON.parse(read("lucide-static/icon-nodes.json"));
const icons = ICONS.match(/\S+/g)?.map((name) => {
  if (!shapes[name]) throw new Error(`Lucide has no icon named ${name}.`);
  return `  "${name}": ${JSON.stringify(shapes[name])},\n`;
});
module(
  "icons",
  `export default {\n${icons?.join("")}};\n`,
  "declare const icons: Record<string, [tag: string, attributes: object][]>;\nexport default icons;",
);

const licences = PACKAGES.map((name) => {
  const { version } = JSON.parse(read(`${name}/package.json`));
  return `${name} ${version}\n\n${read(`${name}/LICENSE`).trim()}\n`;
});
write("LICENSES.txt", licences.join(`\n${"-".repeat(80)}\n\n`).replaceAll("\r\n", "\n"));

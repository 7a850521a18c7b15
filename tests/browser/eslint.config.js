// Paths are from the repository's root, where `run` starts ESLint.
import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["gateway/web/vendor/"] },
  js.configs.recommended,
  { files: ["gateway/web/**"], languageOptions: { globals: globals.browser } },
  { files: ["gateway/tools/**"], languageOptions: { globals: globals.node } },
  // A test's callbacks run in the page.
  { files: ["tests/browser/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];

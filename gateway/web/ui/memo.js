// Skipping work that would change nothing.

import { Component, h } from "../vendor/preact.js";

/** `View`, which its parent renders again only if a prop has changed. @template {object} Props @param {(props: Props) => any} View */
export function memo(View) {
  return class extends /** @type {typeof Component<Props>} */ (Component) {
    /** @param {any} next */
    shouldComponentUpdate(next) {
      return Object.keys(next).some((name) => next[name] !== /** @type {any} */ (this.props)[name]);
    }

    render() {
      return h(View, this.props);
    }
  };
}

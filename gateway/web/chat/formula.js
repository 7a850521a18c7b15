// A formula in TeX, set as MathML.

import { classes, html } from "../ui/html.js";
import { lazyModule } from "../ui/lazy.js";
import { useLayoutEffect, useRef, useState } from "../vendor/hooks.js";

const MAX_LENGTH = 5000;
/** A model writes these, so they may be no larger than a screen, and may not loop. */
const LIMITS = { maxSize: /** @type {[number, number]} */ ([20, 200]), maxExpand: 500 };
/** A label would become an id in the page, and `\pmb` an inline style, which the page's policy refuses. */
const MACROS = { "\\label": "\\@firstoftwo{}{#1}", "\\pmb": "\\boldsymbol" };

const useTemml = lazyModule(() => import("../vendor/temml.js"));

/** One that cannot be set is shown as its source. @param {{tex: string, isDisplayed: boolean}} props */
export function Formula({ tex, isDisplayed }) {
  const temml = useTemml()?.default;
  const target = useRef(/** @type {HTMLElement | null} */ (null));
  const [isSet, setSet] = useState(false);
  useLayoutEffect(() => {
    if (!temml || !target.current || tex.length > MAX_LENGTH) return setSet(false);
    try {
      temml.render(tex, target.current, {
        displayMode: isDisplayed,
        throwOnError: true,
        macros: { ...MACROS },
        ...LIMITS,
      });
      setSet(true);
    } catch {
      setSet(false);
    }
  }, [temml, tex, isDisplayed]);
  return html`
    <span class=${classes("formula", isDisplayed && "displayed")} dir="ltr" tabindex=${isDisplayed ? 0 : undefined}>
      <span ref=${target} hidden=${!isSet} />
      ${!isSet && html`<code>${tex}</code>`}
    </span>
  `;
}

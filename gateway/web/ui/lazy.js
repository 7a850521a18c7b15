// Modules that are fetched only once something needs them.

import { useEffect, useState } from "../vendor/hooks.js";

/**
 * A hook that gives the module once it is there. Until then, and if it cannot be fetched, the caller does without.
 * @template Module @param {() => Promise<Module>} load
 */
export function lazyModule(load) {
  /** @type {Module | undefined} */
  let module;
  return function useModule(isNeeded = true) {
    const [, setLoaded] = useState(false);
    const isMissing = isNeeded && !module;
    useEffect(() => {
      /** @param {Module} loaded */
      const keep = (loaded) => ((module = loaded), setLoaded(true));
      if (isMissing) load().then(keep, () => {});
    }, [isMissing]);
    return module;
  };
}

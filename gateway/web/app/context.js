// The session, for any component under the shell.

import { useContext } from "../vendor/hooks.js";
import { createContext } from "../vendor/preact.js";

/**
 * @typedef {object} Session
 * @property {import("../liaison.js").Client} client
 * @property {import("./api-types.js").Api} api
 * @property {import("./api-types.js").Schema["Me"]} me
 * @property {() => Promise<void>} signOut
 */

export const CurrentSession = createContext(/** @type {Session | null} */ (null));

export const useSession = () => /** @type {Session} */ (useContext(CurrentSession));

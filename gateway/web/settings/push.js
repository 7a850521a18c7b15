// Web Push on this device.

import { decode } from "../app/bytes.js";

/** @typedef {import("../liaison.js").Client} Client */

const PUSH = "/v2/recipients/me/push";
/** The server's id for this browser's subscription. */
const OWN = "liaison.push";
const WORKER = "/web/worker.js";

export const canPush = () => isSecureContext && "PushManager" in window && "Notification" in window;

/** The one script URL that the page's policy lets code name. @type {string} */
const workerUrl =
  /** @type {any} */ (window).trustedTypes
    ?.createPolicy("worker", { createScriptURL: () => WORKER })
    .createScriptURL("") ?? WORKER;

/** @param {Client} client @returns {Promise<{here: boolean, devices: number}>} */
export async function pushState(client) {
  const { data } = await client.call("GET", PUSH);
  return { here: data.some((/** @type {any} */ it) => it.id === localStorage.getItem(OWN)), devices: data.length };
}

/** @param {Client} client */
export async function subscribe(client) {
  if ((await Notification.requestPermission()) !== "granted")
    throw new Error("This browser has notifications blocked for this site.");
  await navigator.serviceWorker.register(workerUrl, { scope: "/" });
  const { pushManager } = await navigator.serviceWorker.ready;
  const applicationServerKey = decode((await client.call("GET", PUSH)).public_key);
  const { endpoint, keys } = (await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey })).toJSON();
  localStorage.setItem(OWN, (await client.call("POST", PUSH, { body: { endpoint, keys } })).id);
}

/** Closes the notifications that are on show, since they carry answer links. */
export async function closeNotifications() {
  const registration = await navigator.serviceWorker?.getRegistration("/");
  for (const notification of (await registration?.getNotifications?.()) ?? []) notification.close();
}

/** Drops this browser's subscription at the server. If that fails, the push service's refusal ends it. @param {Client} client */
export async function dropAtServer(client) {
  const id = localStorage.getItem(OWN);
  if (id) await client.call("DELETE", `${PUSH}/${id}`).catch(() => {});
}

/** Ends this browser's subscription, and closes what it brought. That needs no server. */
export async function dropHere() {
  try {
    const registration = await navigator.serviceWorker?.getRegistration("/");
    await (await registration?.pushManager?.getSubscription())?.unsubscribe();
    localStorage.removeItem(OWN);
  } finally {
    await closeNotifications();
  }
}

/** @param {Client} client */
export async function unsubscribe(client) {
  await Promise.all([dropAtServer(client), dropHere()]);
}

/** Keeps this browser's subscription only if it is the newcomer's own. @param {Client} newcomer @param {Client} [previous] */
export async function handOver(newcomer, previous) {
  const isOwn = localStorage.getItem(OWN) && (await pushState(newcomer).catch(() => null))?.here;
  if (!isOwn) await (previous ? unsubscribe(previous) : dropHere());
}

// Web Push on this device.

import { apiOf } from "../app/api.js";
import { decode } from "../app/bytes.js";

/** @typedef {import("../liaison.js").Client} Client */

/** The server's id for this browser's subscription. */
const OWN = "liaison.push";
const WORKER = "/web/worker.js";

export const canPush = () => isSecureContext && "PushManager" in window && "Notification" in window;

/** The one script URL that the page's policy lets code name. @type {string} */
const workerUrl =
  /** @type {any} */ (window).trustedTypes
    ?.createPolicy("worker", { createScriptURL: () => WORKER })
    .createScriptURL("") ?? WORKER;

async function subscriptionHere() {
  const registration = await navigator.serviceWorker?.getRegistration("/");
  return registration?.pushManager?.getSubscription();
}

/**
 * The member's browsers. `here` is the id of this one among them, and `trouble` says why it gets nothing, though it
 * was turned on.
 * @param {Client} client @param {AbortSignal} [signal]
 */
export async function pushState(client, signal) {
  const own = localStorage.getItem(OWN);
  const { data: subscriptions } = await apiOf(client).get("/v2/recipients/me/push", { signal });
  const here = subscriptions.find(({ id }) => id === own)?.id;
  /** @type {"blocked" | "ended" | undefined} */
  let trouble;
  if (own && canPush()) {
    const { state } = await navigator.permissions.query({ name: "notifications" });
    if (state === "denied") trouble = "blocked";
    else if (!here || !(await subscriptionHere())) trouble = "ended";
  }
  return { subscriptions, here, trouble };
}

/** @param {Client} client */
export async function subscribe(client) {
  if ((await Notification.requestPermission()) !== "granted")
    throw new Error("This browser has notifications blocked for this site. Allow them in its settings first.");
  const api = apiOf(client);
  const applicationServerKey = decode((await api.get("/v2/recipients/me/push")).public_key);
  await navigator.serviceWorker.register(workerUrl, { scope: "/" });
  const { pushManager } = await navigator.serviceWorker.ready;
  // The browser would hand out again the subscription that it has, also one that its push service now refuses.
  await unsubscribe(client);
  const subscription = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey }).catch((cause) => {
    throw new Error("This browser's push service refused to subscribe it. It may be turned off or out of reach.", {
      cause,
    });
  });
  const body = /** @type {import("../app/api-types.js").Schema["PushSubscriptionCreate"]} */ (subscription.toJSON());
  localStorage.setItem(OWN, (await api.post("/v2/recipients/me/push", { body })).id);
}

/** Closes the notifications that are on show, since they carry answer links. */
export async function closeNotifications() {
  const registration = await navigator.serviceWorker?.getRegistration("/");
  for (const notification of (await registration?.getNotifications?.()) ?? []) notification.close();
}

/** Drops this browser's subscription at the server. If that fails, the push service's refusal ends it. @param {Client} client */
export async function dropAtServer(client) {
  const id = localStorage.getItem(OWN);
  if (id)
    await apiOf(client)
      .delete("/v2/recipients/me/push/{subscription_id}", { path: { subscription_id: id } })
      .catch(() => {});
}

/** Ends this browser's subscription, and closes what it brought. That needs no server. */
export async function dropHere() {
  try {
    await (await subscriptionHere())?.unsubscribe();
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

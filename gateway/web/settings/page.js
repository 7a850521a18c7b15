// The member's own settings: how asks reach them, their grants, and their passkeys.

import { button, field, fill, form, h, link, loading, wordsOf } from "../app/dom.js";
import { watchSignIn } from "../app/session.js";
import { timestamp } from "../app/time.js";
import { ApiError } from "../liaison.js";
import { grants } from "./grants.js";
import { PASSKEYS, addPasskey, removePasskey } from "./passkeys.js";
import { canPush, pushState, subscribe, unsubscribe } from "./push.js";

/** @typedef {import("../liaison.js").Client} Client */
/** @typedef {(client: Client, refresh: () => Promise<void>) => Promise<import("../app/dom.js").Child>} Setting */

const NTFY = "/v2/recipients/me/ntfy";

/** @type {import("../app/main.js").Page} */
export function settingsPage({ client, me, signOut }, _, signal) {
  watchSignIn(client, signal);
  /** @param {string} title @param {string} about @param {Setting} setting */
  const section = (title, about, setting) => {
    const body = h("div", { class: "stack" }, loading());
    const refresh = async () =>
      void fill(body, await setting(client, refresh).catch((error) => h("p", { class: "problem" }, wordsOf(error))));
    refresh();
    return h(
      "section",
      { class: "card stack", "aria-label": title },
      h("h2", { class: "title" }, title),
      h("p", { class: "muted" }, about),
      body,
    );
  };
  const sections = [
    section("Notifications", "Hear of an ask on this device, also when the page is closed, until you sign out.", push),
    section(
      "ntfy",
      "Get asks in the ntfy app. To answer from there, use an access token or a long random name. A topic ends when you sign out of the browser that saved it.",
      ntfy,
    ),
    section(
      "Grants",
      "Each approves repeats of one action without asking you, until it runs out or you end it.",
      grants,
    ),
    section(
      "Passkeys",
      "An ask that cannot be undone needs your passkey. Adding or removing one takes one that you already have.",
      passkeys,
    ),
    section("Account", `You are ${me.member}, in the org ${me.org}.`, async () => [
      h(
        "p",
        {},
        "Signing out ends this sign-in in every tab. The notifications and the ntfy topic that were added with it end too, and so do their answer links.",
      ),
      h("p", {}, button("Sign out", signOut)),
    ]),
  ];
  return h(
    "main",
    { class: "page" },
    h(
      "div",
      { class: "column stack" },
      h("header", {}, h("h1", {}, "Settings"), link("/docs", "API reference")),
      sections,
    ),
  );
}

/** @type {Setting} */
async function push(client, refresh) {
  if (!canPush())
    return h("p", {}, "This needs HTTPS. On an iPhone, also add this page to the Home Screen and open it from there.");
  const { here, devices } = await pushState(client);
  const toggle = button(here ? "Turn off here" : "Turn on here", () =>
    (here ? unsubscribe : subscribe)(client).then(refresh),
  );
  return h("p", { class: "row" }, toggle, h("span", { class: "muted" }, `Devices that get them: ${devices}`));
}

/** @type {Setting} */
async function ntfy(client, refresh) {
  const topic = await client
    .call("GET", NTFY)
    .catch((error) => (error instanceof ApiError && error.status === 404 ? null : Promise.reject(error)));
  return form(
    (data) =>
      client.call("PUT", NTFY, { body: { url: data.get("url"), token: data.get("token") || undefined } }).then(refresh),
    { class: "stack" },
    field(
      "Topic URL",
      h("input", {
        name: "url",
        type: "url",
        required: true,
        value: topic?.url,
        placeholder: "https://ntfy.example.com/my-topic",
      }),
    ),
    field(
      "Access token (optional)",
      h("input", { name: "token", type: "password", autocomplete: "off" }),
      topic?.has_token && "One is stored. Saving replaces it.",
    ),
    topic?.guessable &&
      h(
        "p",
        { class: "problem" },
        "Anybody could guess this topic, so it is only told that something is waiting. It gets no content, link or buttons.",
      ),
    h(
      "p",
      { class: "row" },
      h("button", {}, "Save topic"),
      topic && button("Remove topic", () => client.call("DELETE", NTFY).then(refresh)),
    ),
  );
}

/** @type {Setting} */
async function passkeys(client, refresh) {
  /** @type {import("./passkeys.js").Passkeys} */
  const { data } = await client.call("GET", PASSKEYS);
  const rows = data.map(({ id, name, created_at }) => {
    const remove = button("Remove", () => removePasskey(client, id).then(refresh), {
      class: "quiet",
      "aria-label": `Remove ${name}`,
    });
    return h("li", {}, h("span", {}, name), timestamp(created_at), remove);
  });
  const name = field(
    "Name for a new passkey",
    h("input", { name: "name", required: true, maxlength: 60, placeholder: "My phone" }),
  );
  const add = form(
    (data) => addPasskey(client, String(data.get("name"))).then(refresh),
    { class: "inline" },
    name,
    h("button", {}, "Add passkey"),
  );
  return [rows.length > 0 && h("ul", { class: "rows" }, rows), add];
}

// The settings: passkeys, the service worker, ntfy, and signing in through an issuer.

import assert from "node:assert/strict";
import { createHash, generateKeyPairSync, sign } from "node:crypto";
import { json, text } from "node:stream/consumers";
import { test } from "node:test";
import { faults, follow, hurry, inboxOf } from "./asks.js";
import { Liaison, PHONE, answer, assertUsable, eventually, openPage, press, sees, serve } from "./harness.js";

const liaison = await Liaison.start();

async function subscription(handle) {
  const [endpoint, { publicKey }] = [await serve(handle), generateKeyPairSync("ec", { namedCurve: "P-256" })];
  const p256dh = publicKey.export({ type: "spki", format: "der" }).subarray(-65).toString("base64url");
  return { endpoint: endpoint.url, keys: { p256dh, auth: "A".repeat(22) } };
}

/** Runs in the page. A real subscription would come from the browser maker's push service. */
function standInForPush(json) {
  const subscribed = { toJSON: () => json, unsubscribe: async () => localStorage.removeItem("subscribed") };
  PushManager.prototype.subscribe = async () => {
    if (!json) throw new DOMException("Registration failed - push service error", "AbortError");
    localStorage.setItem("subscribed", "yes");
    return subscribed;
  };
  PushManager.prototype.getSubscription = async () => (localStorage.getItem("subscribed") ? subscribed : null);
}

/** The page looks at its devices again every few seconds, and at once when its tab comes back into view. */
const settingsSay = (page, words) =>
  eventually(async () => {
    await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
    return page.getByText(words).count();
  });

test("an ntfy topic says when it fails, keeps its token, and gets a link that answers with no sign-in", async (t) => {
  const published = [];
  const ntfy = await serve(async (request, response) => {
    const isAllowed = request.headers.authorization === "Bearer tk_right";
    if (isAllowed && request.method === "POST") published.push(await json(request));
    response.writeHead(isAllowed ? 200 : 403, { "retry-after": "3600" }).end("{}");
  });
  const { page: settings, agent } = await inboxOf(liaison, t, "eli", { path: "/settings" });
  const [url, token] = [settings.getByLabel("Topic URL"), settings.getByLabel("Access token")];
  const save = async () => {
    await press(settings, "Save topic");
    await eventually(async () => !(await settings.locator("form[aria-busy]").count()));
  };
  await url.fill(`${ntfy.url}/eli.phone`);
  await save();
  await faults(url, "This must end with the topic");
  await url.fill(`${ntfy.url}/eli-phone`);
  await settings.reload();
  await token.fill("tk_wrong");
  assert.doesNotMatch(await settings.evaluate(() => JSON.stringify(localStorage)), /tk_wrong/);
  await settings.getByRole("link", { name: "Inbox" }).click();
  await follow(settings, "Settings");
  await url.waitFor();
  liaison.network.cut();
  await save();
  await sees(settings.getByRole("region", { name: "ntfy" }), "Liaison cannot be reached.");
  liaison.network.heal();
  await save();
  await sees(settings, "One is stored");
  await agent.ask({});
  await settingsSay(settings, "The ntfy server refused the last notification.");
  await assertUsable(settings);
  await token.fill("tk_right");
  await save();
  await sees(settings, "Not tried yet");
  await save();

  const ask = await agent.ask({ ask: { type: "confirm", allow_comment: true } });
  await settingsSay(settings, "The ntfy server took the last notification.");
  const [page, [{ click }]] = [await hurry(await openPage(t, PHONE)), published];
  await page.goto(click);
  await page.getByText("Add a comment").click();
  await page.getByLabel("Comment").fill("From the train");
  await page.reload();
  await page.getByLabel("Comment").waitFor();
  await assertUsable(page);
  await liaison.restart();
  assert.equal((await agent.call("GET", `/v2/messages/${ask.id}`)).status, "pending");
  await answer(page, "Approve");
  await sees(page, "Receipt verified");
  const { assurance, comment } = await agent.outcome(ask);
  assert.deepEqual([assurance, comment], ["link", "From the train"]);

  await page.goto(`${click}0`);
  await page.reload();
  await sees(page, "This link no longer works");
});

test("an irreversible ask takes a passkey, and a second passkey takes the first", async (t) => {
  const { page, agent } = await inboxOf(liaison, t, "ana");
  const devTools = await page.context().newCDPSession(page);
  await devTools.send("WebAuthn.enable");
  const options = { protocol: "ctap2", hasResidentKey: true, hasUserVerification: true, isUserVerified: true };
  const plugIn = (transport) =>
    devTools.send("WebAuthn.addVirtualAuthenticator", { options: { ...options, transport } });
  const phone = await plugIn("internal");
  const ask = await agent.ask({ title: "Drop the table?", ask: { type: "confirm", irreversible: true } });
  await answer(page, "Approve");
  await sees(page.getByRole("alert"), "Add one in Settings first");

  const add = async (name) => {
    await page.getByLabel("Name for a new passkey").fill(name);
    await press(page, "Add passkey");
    await page.getByRole("button", { name: `Remove ${name}` }).waitFor();
  };
  await page.getByRole("link", { name: "Settings" }).click();
  await add("Phone");
  await page.getByRole("link", { name: "Inbox" }).click();
  await answer(page, "Approve");
  await sees(page, "Receipt verified");
  assert.equal((await agent.outcome(ask)).assurance, "biometric");

  // The phone vouches, and is then put away, so that the new passkey is made on the other device.
  await page.getByRole("link", { name: "Settings" }).click();
  let vouched = false;
  await page.exposeFunction("swapDevices", async () => {
    vouched = (await devTools.send("WebAuthn.getCredentials", phone)).credentials[0].signCount > 2;
    await devTools.send("WebAuthn.removeVirtualAuthenticator", phone);
    await plugIn("usb");
  });
  await page.evaluate(() => {
    const create = navigator.credentials.create.bind(navigator.credentials);
    navigator.credentials.create = (wish) => window.swapDevices().then(() => create(wish));
  });
  await add("Security key");
  assert.ok(vouched);
  await press(page, "Remove Phone");
  await page.getByRole("button", { name: "Remove Phone" }).waitFor({ state: "detached" });
});

test("the page can be installed, and its worker shows what is pushed, and a refusal is said", async (t) => {
  const page = await liaison.signIn(t, "ben", "/settings", { ...PHONE, permissions: ["notifications"] });
  const devTools = await page.context().newCDPSession(page);
  const { errors, data } = await devTools.send("Page.getAppManifest");
  assert.deepEqual([errors, JSON.parse(data).display], [[], "standalone"]);

  const registration = new Promise((resolve) =>
    devTools.on("ServiceWorker.workerRegistrationUpdated", ({ registrations: [it] }) => it && resolve(it)),
  );
  await devTools.send("ServiceWorker.enable");
  await page.evaluate(standInForPush, null);
  await press(page, "Turn on here");
  await sees(page.getByRole("alert"), "push service refused to subscribe it");
  let status = 403;
  await page.evaluate(standInForPush, await subscription((_, response) => response.writeHead(status).end()));
  await press(page, "Turn on here");
  await sees(page, "Not tried yet");

  // Chromium drops a notification that is listed while it is being shown, so the list is read only afterwards.
  const worker = await eventually(() => page.context().serviceWorkers()[0]);
  await worker.evaluate(() => {
    const show = self.registration.showNotification.bind(self.registration);
    self.registration.showNotification = (...args) => show(...args).then(() => (self.hasShown = true));
  });
  const pushed = { title: "Deploy?", body: "Version 2", url: "/inbox", tag: "deploy" };
  await devTools.send("ServiceWorker.deliverPushMessage", {
    origin: liaison.url,
    registrationId: (await registration).registrationId,
    data: JSON.stringify(pushed),
  });
  const shown = async () =>
    (await (await navigator.serviceWorker.ready).getNotifications()).map(({ title, body, data, tag }) => ({
      title,
      body,
      url: data,
      tag,
    }))[0];
  await eventually(() => worker.evaluate(() => self.hasShown));
  assert.deepEqual(await page.evaluate(shown), pushed);

  const agent = liaison.agentOf("ben");
  await agent.ask({});
  await settingsSay(page, "Its push service refused the last notification.");
  status = 410;
  await agent.ask({});
  await settingsSay(page, "Notifications to this browser have ended");
  await press(page, "Turn on here");
  await press(page, "Turn off here");
  await page.getByText("This browser", { exact: true }).waitFor({ state: "detached" });
});

for (const [name, leave] of [
  ["signing out", (page) => press(page, "Sign out").then(() => sees(page, "You are signed out."))],
  ["another member's link", (page) => page.goto(liaison.signInLink("next")).then(() => sees(page, "What can I help"))],
]) {
  test(`${name} ends this browser's subscription, and closes its notifications`, async (t) => {
    const page = await liaison.signIn(t, "cy", "/settings", { permissions: ["notifications"] });
    await page.context().addInitScript(standInForPush, await subscription());
    await page.reload();
    await press(page, "Turn on here");
    await sees(page, "Turn off here");
    await page.evaluate(async () => (await navigator.serviceWorker.ready).showNotification("Deploy?"));
    await leave(page);
    const left = async () => [
      await (await navigator.serviceWorker.ready).pushManager.getSubscription(),
      await (await navigator.serviceWorker.ready).getNotifications(),
    ];
    assert.deepEqual(await page.evaluate(left), [null, []]);
    const { data } = await liaison.caller(liaison.run("token", "create", "cy"))("GET", "/v2/recipients/me/push");
    assert.deepEqual(data, []);
  });
}

test("a member signs in through the operator's issuer, with PKCE", async (t) => {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const part = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
  let challenge;
  const issuer = await serve(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, issuer.url);
    const reply = (body, status = 200) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (pathname === "/authorize") {
      challenge = query.get("code_challenge");
      return response
        .writeHead(302, { location: `${query.get("redirect_uri")}?code=granted&state=${query.get("state")}` })
        .end();
    }
    if (pathname === "/keys")
      return reply({ keys: [{ ...publicKey.export({ format: "jwk" }), kid: "one", alg: "ES256" }] });
    if (pathname !== "/token") {
      return reply({
        issuer: issuer.url,
        jwks_uri: `${issuer.url}/keys`,
        authorization_endpoint: `${issuer.url}/authorize`,
        token_endpoint: `${issuer.url}/token`,
      });
    }
    const verifier = new URLSearchParams(await text(request)).get("code_verifier");
    if (createHash("sha256").update(verifier).digest("base64url") !== challenge)
      return reply({ error: "invalid_grant" }, 400);
    const claims = { iss: issuer.url, aud: "liaison", sub: "member-7", exp: Math.floor(Date.now() / 1000) + 600 };
    const signed = `${part({ alg: "ES256", kid: "one" })}.${part(claims)}`;
    reply({
      token_type: "Bearer",
      access_token: `${signed}.${sign("sha256", Buffer.from(signed), { key: privateKey, dsaEncoding: "ieee-p1363" }).toString("base64url")}`,
    });
  });
  const server = await Liaison.start(`[auth]\nissuer = "${issuer.url}"\naudience = "liaison"\nclient_id = "pages"`);
  const page = await openPage(t);
  await page.goto(`${server.url}/settings`);
  await press(page, "Continue with your organisation");
  await sees(page, "You are member-7");
  assert.equal(page.url(), `${server.url}/settings`);
  await press(page, "Sign out");
  await sees(page, "You are signed out.");
});

// Passkeys, the service worker, and signing in through an issuer.

import assert from "node:assert/strict";
import { createHash, generateKeyPairSync, sign } from "node:crypto";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { Liaison, PHONE, answer, eventually, openPage, press, sees, serve } from "./harness.js";

const liaison = await Liaison.start();

async function subscription() {
  const [endpoint, { publicKey }] = [await serve(), generateKeyPairSync("ec", { namedCurve: "P-256" })];
  const p256dh = publicKey.export({ type: "spki", format: "der" }).subarray(-65).toString("base64url");
  return { endpoint: endpoint.url, keys: { p256dh, auth: "A".repeat(22) } };
}

/** Runs in the page. A real subscription would come from the browser maker's push service. */
function standInForPush(json) {
  const subscribed = { toJSON: () => json, unsubscribe: async () => localStorage.removeItem("subscribed") };
  PushManager.prototype.subscribe = async () => (localStorage.setItem("subscribed", "yes"), subscribed);
  PushManager.prototype.getSubscription = async () => (localStorage.getItem("subscribed") ? subscribed : null);
}

test("an irreversible ask takes a passkey, and a second passkey takes the first", async (t) => {
  const [page, agent] = [await liaison.signIn(t, "ana", "/inbox", PHONE), liaison.agentOf("ana")];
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
  await sees(page, "✓ Receipt verified");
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

test("the page can be installed, and its worker shows what is pushed", async (t) => {
  const page = await liaison.signIn(t, "ben", "/settings", { ...PHONE, permissions: ["notifications"] });
  const devTools = await page.context().newCDPSession(page);
  const { errors, data } = await devTools.send("Page.getAppManifest");
  assert.deepEqual([errors, JSON.parse(data).display], [[], "standalone"]);

  await page.evaluate(standInForPush, await subscription());
  const registration = new Promise((resolve) =>
    devTools.on("ServiceWorker.workerRegistrationUpdated", ({ registrations: [it] }) => it && resolve(it)),
  );
  await devTools.send("ServiceWorker.enable");
  await press(page, "Turn on here");
  await sees(page, "Devices that get them: 1");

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
  await press(page, "Turn off here");
  await sees(page, "Devices that get them: 0");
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
    await sees(page, "Devices that get them: 1");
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

// A real server on loopback, a scripted model, and Chromium. All of them end with the test file.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import axe from "axe-core";
import { chromium, firefox } from "playwright-core";
import { Network } from "./network.js";

export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };
const DEADLINE_MS = Number(process.env.LIAISON_TEST_DEADLINE_MS ?? 60_000);

const browser = await (process.env.FIREFOX
  ? firefox.launch({ channel: "moz-firefox", executablePath: process.env.FIREFOX })
  : chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" }));
/** Firefox cannot be told a colour scheme, or the like, from outside. */
const OWN_MEDIA = process.env.FIREFOX && { colorScheme: null, contrast: null, forcedColors: null, reducedMotion: null };
const cleanUps = [() => browser.close()];
after(async () => {
  for (const cleanUp of cleanUps) await cleanUp();
});

export async function serve(handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  cleanUps.push(() => server.close().closeAllConnections());
  return Object.assign(server, { url: `http://127.0.0.1:${server.address().port}` });
}

/** A port below those that the kernel gives to outgoing connections, so it stays free across a restart. */
async function freePort() {
  for (;;) {
    const port = 12_000 + Math.floor(Math.random() * 20_000);
    const probe = createServer().listen(port, "127.0.0.1");
    if (await once(probe, "listening").catch(() => null)) return once(probe.close(), "close").then(() => port);
  }
}

export function deferred() {
  let resolve;
  return { promise: new Promise((settle) => (resolve = settle)), resolve };
}

export async function eventually(probe) {
  for (const deadline = Date.now() + DEADLINE_MS; ; await sleep(50)) {
    const value = await probe();
    if (value) return value;
    assert.ok(Date.now() < deadline, `timed out waiting for ${probe}`);
  }
}

/**
 * Answers a prompt with its script: texts and `{reasoning}` to stream, promises to wait for, and last of all a
 * `{finish}` reason. A script that is one function gives those steps anew for each request.
 */
export async function scriptedModel() {
  const scripts = new Map();
  const { url } = await serve(async (request, response) => {
    const { content } = (await json(request)).messages.at(-1);
    const send = (delta, finish_reason = null) =>
      response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    const script = scripts.get(content.split("\n\n<liaison-")[0]) ?? ["Noted."];
    const steps = typeof script[0] === "function" ? script[0]() : script;
    for (const step of steps) {
      if (typeof step === "string") send({ content: step });
      else if (step.reasoning) send({ reasoning_content: step.reasoning });
      else await step;
    }
    send({}, steps.at(-1).finish ?? "stop");
    response.end("data: [DONE]\n\n");
  });
  return {
    config: `[assistant.default]\nurl = "${url}"\nmodel = "scripted"\n`,
    on: (prompt, ...steps) => scripts.set(prompt, steps),
  };
}

/** A browser reaches it at `url`, through `network`. The test's own calls go straight to `port`. */
export class Liaison {
  static async start(config = "", { leaseSeconds = 3, hasProxy = true } = {}) {
    const liaison = new Liaison();
    liaison.port = await freePort();
    liaison.network = new Network(liaison.port);
    const front = hasProxy ? await serve(liaison.network.handle) : null;
    liaison.url = `http://localhost:${front?.address().port ?? liaison.port}`;
    liaison.flags = hasProxy ? ["--public-url", liaison.url] : [];
    liaison.folder = mkdtempSync(join(tmpdir(), "liaison-"));
    writeFileSync(
      join(liaison.folder, "liaison.toml"),
      `turn_lease_seconds = ${leaseSeconds}\nallow_private_urls = true\n${config}`,
    );
    liaison.options = { cwd: liaison.folder, encoding: "utf8", env: { USER: "ana", LIAISON_CONFIG: "liaison.toml" } };
    cleanUps.push(() => liaison.kill().then(() => rmSync(liaison.folder, { recursive: true })));
    await liaison.restart();
    return liaison;
  }

  async restart() {
    await this.kill();
    const flags = ["--listen", `127.0.0.1:${this.port}`, "--grpc-listen", "127.0.0.1:0", "--log-level", "error"];
    this.process = spawn(process.env.LIAISON_BINARY, ["serve", ...flags, ...this.flags], {
      ...this.options,
      stdio: ["ignore", "pipe", "inherit"],
    });
    this.printed = "";
    this.process.stdout.on("data", (text) => (this.printed += text));
    await eventually(() =>
      fetch(`http://127.0.0.1:${this.port}/ready`).then(
        ({ ok }) => ok,
        () => false,
      ),
    );
  }

  async kill() {
    if (this.process?.kill("SIGKILL")) await once(this.process, "exit");
  }

  run(...words) {
    return execFileSync(process.env.LIAISON_BINARY, words, { ...this.options, stdio: "pipe" }).trim();
  }

  /** A function that calls the API with this token, and expects success. */
  caller(token) {
    return async (method, path, body) => {
      const request = {
        method,
        headers: { authorization: `Bearer ${token}`, "accept-nodes": "plain_text:1" },
        body: JSON.stringify(body),
      };
      const response = await fetch(`http://127.0.0.1:${this.port}${path}`, request);
      const text = await response.text();
      assert.ok(response.ok, text);
      return text && JSON.parse(text);
    };
  }

  /** A member's conversation with about `count` messages, and its page's path. */
  async longConversation(member, count, textOf = (n) => `Message ${n}`) {
    const call = this.caller(this.run("token", "create", member));
    const root = "/api/v1/assistant/default/conversations";
    const { id } = await call("POST", root, {});
    for (let n = 1; n <= count / 2; n++) {
      const params = { blocks: [{ type: "plain_text", text: textOf(n) }] };
      await call("POST", `${root}/${id}/rpc`, { jsonrpc: "2.0", id: 1, method: "message/send", params });
      if (n % 5 === 0) await eventually(async () => (await call("GET", `${root}/${id}`)).assistantStatus === "idle");
    }
    return `/chat/default/${id}`;
  }

  /** An agent whose default recipient is `member`. */
  agentOf(member) {
    const call = this.caller(this.run("key", "create", "--default-to", member));
    const ask = (fields) => call("POST", "/v2/messages", { title: "Deploy?", ask: { type: "confirm" }, ...fields });
    return { call, ask, outcome: async ({ id }) => (await call("GET", `/v2/messages/${id}?wait=50`)).resolution };
  }

  signInLink(member, path = "/") {
    const [link] = this.run("pair", member, "--public-url", this.url).match(/http\S+#sign-in=\S+/);
    return link.replace("/#", `${path}#`);
  }

  /** A page at `path` on which `member` has signed in with a paired link. */
  async signIn(t, member, path = "/", options = {}) {
    const page = await openPage(t, options);
    await page.goto(this.signInLink(member, path));
    await page.getByRole("navigation", { name: "Pages" }).waitFor();
    t.after(() => this.network.heal());
    return page;
  }

  /** Ends the page's sign-in under it, and signs the same member in again with a new link. */
  async endAndRenewSignIn(page, member) {
    this.run("token", "revoke", await page.evaluate(() => localStorage.getItem("liaison.token")));
    await page.getByRole("heading", { name: "Sign in to Liaison" }).waitFor();
    await page.goto(this.signInLink(member));
    await page.getByRole("navigation", { name: "Pages" }).waitFor();
  }
}

/** The test fails if the page, or another tab of its browser, throws, breaks its policy, opens a script's dialog, or contacts another host. */
export async function openPage(t, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...OWN_MEDIA, ...options });
  const faults = [];
  context.setDefaultTimeout(DEADLINE_MS);
  context.on("weberror", (thrown) => faults.push(thrown.error().stack));
  context.on("dialog", (dialog) => (faults.push(`a dialog: ${dialog.message()}`), dialog.dismiss()));
  context.on("console", (line) => /Content Security Policy|Trusted/.test(line.text()) && faults.push(line.text()));
  context.on(
    "request",
    (request) => ["localhost", "127.0.0.1"].includes(new URL(request.url()).hostname) || faults.push(request.url()),
  );
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  return context.newPage();
}

/** In light and dark: no serious axe-core finding, and nothing wider than the screen. */
export async function assertUsable(page) {
  await page.evaluate(axe.source);
  for (const colorScheme of OWN_MEDIA ? ["own"] : ["dark", "light"]) {
    if (!OWN_MEDIA) await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate(() => window.axe.run({ preload: false, resultTypes: ["violations"] }));
    const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
    assert.deepEqual(
      serious.map(({ id, nodes }) => `${colorScheme} ${id}: ${nodes.map((node) => node.html)}`),
      [],
    );
  }
  const tooWide = () =>
    [...document.querySelectorAll("html, main, .transcript")]
      .filter((it) => it.scrollWidth > it.clientWidth)
      .map((it) => it.className);
  assert.deepEqual(await page.evaluate(tooWide), []);
}

export const cardOf = (page, { id }) => page.locator(`[data-id="${id}"]`);
export const buttonOf = (scope, name) => scope.getByRole("button", { name, exact: true });
export const press = (scope, name) => buttonOf(scope, name).click();

/** Presses a button of an ask as a person would: again, if the card moved just then and refused it. */
export async function answer(scope, name) {
  const button = buttonOf(scope, name);
  const noteClick = () =>
    addEventListener("click", (event) => (window.lastClick = event), { capture: true, once: true });
  await eventually(async () => {
    await button.page().evaluate(noteClick);
    await button.click();
    return button.page().evaluate(() => !window.lastClick.defaultPrevented);
  });
}

export const sees = (scope, text) => scope.getByText(text).first().waitFor();

export const composerOf = (page) => page.getByRole("textbox", { name: "Message", exact: true });

/** Waits until the transcript is these messages, each of them whole and confirmed. */
export async function assertTranscript(page, expected) {
  const read = () =>
    page
      .locator(".message")
      .evaluateAll((all) =>
        all.map(
          (it) =>
            (it.dataset.state === "complete" ? "" : "(open) ") +
            it.querySelector(".blocks")?.innerText.replace(/\n+/g, " "),
        ),
      );
  await eventually(async () => isDeepStrictEqual(await read(), expected)).catch(async () =>
    assert.deepEqual(await read(), expected),
  );
}

export async function say(page, text) {
  await composerOf(page).fill(text);
  await press(page, "Send");
}

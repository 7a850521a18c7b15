// Markup in anything that a user, an agent or a model wrote shows as text.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { Liaison, cardOf, press, say, scriptedModel, sees } from "./harness.js";

const model = await scriptedModel();
const liaison = await Liaison.start(model.config);
const hostile = (name) => `<img src=x onerror=alert()>${name}`;

async function assertShownAsText(page, names) {
  for (const name of names) await page.getByText(hostile(name)).first().waitFor({ state: "attached" });
  assert.equal(await page.locator('img[src="x"], body script, [onerror], a[href^="javascript" i]').count(), 0);
}

test("the policy allows no inline code, no other host and no framing", async () => {
  const policy = (await fetch(`http://127.0.0.1:${liaison.port}/inbox`)).headers.get("content-security-policy");
  for (const rule of [
    "default-src 'none'",
    "script-src 'self';",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ]) {
    assert.ok(policy.includes(rule), policy);
  }
  assert.doesNotMatch(policy, /unsafe|https?:|\*/);
});

test("in a chat", async (t) => {
  const reply = `${hostile("text")}\n\n# \\${hostile("heading")}\n\n[${hostile("link")}](javascript:alert())\n\n\`\`\`\n${hostile("code")}\n\`\`\`\n\n`;
  const rest = `| ${hostile("cell")} |\n|-|\n\n![\\${hostile("alt")}](https://example.com/a.png)\n\n<choices label="&lt;${hostile("label").slice(1)}" items='["&lt;${hostile("choice").slice(1)}"]'/>`;
  model.on(hostile("said"), reply, rest);
  const page = await liaison.signIn(t, hostile("me"));
  await say(page, hostile("said"));
  await assertShownAsText(page, ["me", "said", "text", "heading", "link", "code", "cell", "alt", "label", "choice"]);
  await press(page, "Documents");
  await press(page, "New document");
  await page.getByLabel("Name").fill(hostile("name"));
  await page.getByLabel("Markdown").fill(`# ${hostile("document")}\n[go](javascript:alert)`);
  await press(page, "Save");
  await assertShownAsText(page, ["name", "document"]);
  await press(page, "Details");
  await page.getByLabel("Invite a member").fill(hostile("guest"));
  await press(page, "Invite");
  await assertShownAsText(page, ["guest"]);
});

test("in the inbox", async (t) => {
  const [page, { ask, call }, names] = [await liaison.signIn(t, "ana", "/inbox"), liaison.agentOf("ana"), []];
  const each = (...keys) => Object.fromEntries(keys.map((key) => [key, hostile(names.push(key))]));
  const file = {
    ...each("filename"),
    content_type: "text/html",
    size: 1,
    sha256: createHash("sha256").update("x").digest("hex"),
  };
  const { media, upload_url, headers } = await call("POST", "/v2/media/uploads", file);
  await fetch(upload_url, { method: "PUT", headers, body: "x" });
  await ask({
    ...each("title", "message", "project", "agent", "source"),
    body: `**${hostile(names.push("body"))}** [go](javascript:alert)`,
    fields: [each("label", "value")],
    blocks: [
      { type: "code", language: "<img src=x>", ...each("text") },
      { type: "diff", ...each("path", "text") },
      { type: "quote", ...each("text") },
    ],
    links: [{ ...each("label"), url: "https://example.com" }],
    attachments: [{ media: media.id, ...each("caption") }],
    action: {
      ...each("name", "description"),
      args: { ...each("to"), reversed: "pay\u202eevil", [each("key").key]: 1 },
      args_schema: { properties: { to: each("title", "description") } },
    },
    ask: { type: "choice", options: ["a", "b"].map((id) => ({ id, ...each("label", "description") })) },
  });
  await ask({ ask: { type: "text", suggestions: [each("suggestion").suggestion] } });
  await ask({
    ask: {
      type: "form",
      schema: {
        type: "object",
        properties: { a: { type: "string", ...each("title", "description"), enum: [each("value").value] } },
      },
    },
  });
  const withdrawn = await ask({});
  await cardOf(page, withdrawn).waitFor();
  await call("POST", `/v2/messages/${withdrawn.id}/cancel`, each("reason"));
  await assertShownAsText(
    page,
    names.map((_, n) => n + 1),
  );
  await sees(page.locator(".action"), "pay\\u202eevil");
  await page.getByRole("link", { name: "History" }).click();
  await page.locator(".subject").click();
  await assertShownAsText(page, [names.length]);

  const earlier = names.length;
  await page.getByRole("link", { name: "Agents" }).click();
  const session = await call("POST", "/v2/sessions", each("title"));
  await call("PATCH", `/v2/sessions/${session.id}`, {
    ...each("headline"),
    progress: { value: 1, total: 2, ...each("label") },
  });
  await assertShownAsText(page, names.map((_, n) => n + 1).slice(earlier));
});

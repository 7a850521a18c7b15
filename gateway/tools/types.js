// Writes openapi.d.ts, the types that the pages are checked against, from what the given liaison binary serves.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import openapiTS, { astToString } from "openapi-typescript";

/** @param {string} binary */
async function servedDocument(binary) {
  const cwd = mkdtempSync(join(tmpdir(), "liaison-"));
  const flags = ["--listen", "127.0.0.1:0", "--grpc-listen", "127.0.0.1:0", "--log-level", "error"];
  const server = spawn(binary, ["serve", ...flags], { cwd, env: {}, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(server, "exit");
  try {
    for await (const line of createInterface(server.stdout)) {
      const origin = /http:\/\/[^/\s]+/.exec(line)?.[0];
      if (origin) return await (await fetch(`${origin}/openapi.json`)).json();
    }
    throw new Error("The server ended before it printed its address.");
  } finally {
    server.kill("SIGKILL");
    await exited;
    rmSync(cwd, { recursive: true });
  }
}

const [binary] = process.argv.slice(2);
if (!binary) throw new Error("usage: node types.js BINARY");
const options = { defaultNonNullable: false, emptyObjectsUnknown: true };
const types = await openapiTS(await servedDocument(resolve(binary)), options);
writeFileSync(new URL("openapi.d.ts", import.meta.url), astToString(types));

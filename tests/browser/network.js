// A proxy between the browser and the server, which a test can slow down or cut.

import { readFileSync } from "node:fs";
import { request as forward } from "node:http";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";

export class Network {
  /** The method and URL of each request so far, such as `POST /v2/messages`. */
  requests = [];
  #open = new Set();
  #faults = {};

  constructor(serverPort) {
    this.serverPort = serverPort;
  }

  /** Every request waits this long. */
  slow(ms) {
    this.#faults.delay = ms;
  }

  /** Ends what is open, and refuses what comes. */
  cut() {
    this.#faults.isCut = true;
    for (const response of this.#open) response.destroy();
  }

  /** Requests that match reach the server and take effect, but their answers are lost. */
  loseAnswers(pattern) {
    this.#faults.lost = pattern;
  }

  /** Requests that match wait, until the function that this returns is called. */
  hold(pattern) {
    const { promise, resolve } = Promise.withResolvers();
    this.#faults.held = { pattern, promise };
    return resolve;
  }

  heal() {
    this.#faults = {};
  }

  handle = async (request, response) => {
    const { method, url, headers } = request;
    const line = `${method} ${url}`;
    this.requests.push(line);
    this.#open.add(response);
    response.on("close", () => this.#open.delete(response));
    const { delay, held, lost, isCut } = this.#faults;
    if (isCut) return response.destroy();
    if (delay && !url.startsWith("/web/")) await sleep(delay);
    if (held?.pattern.test(line)) await held.promise;
    if (response.destroyed) return;

    const page = pageOnDisk(request);
    if (page) delete headers["if-none-match"];
    const upstream = forward({ host: "127.0.0.1", port: this.serverPort, method, path: page?.like ?? url, headers });
    upstream.on("error", () => response.destroy());
    upstream.on("response", (answer) => {
      if (lost?.test(line)) return (answer.resume(), response.destroy());
      if (page) delete answer.resume().headers["content-length"];
      response.writeHead(answer.statusCode, answer.headers).flushHeaders();
      if (page) response.end(page.content);
      else pipeline(answer, response, () => {});
    });
    request.pipe(upstream);
    response.on("close", () => response.writableFinished || upstream.destroy());
  };
}

const BUILT_IN = { js: "/web/worker.js", css: "/web/style/base.css" };

/** With LIAISON_PAGES, scripts and styles come from that folder, with the headers of one that the binary has. */
function pageOnDisk({ url }) {
  const [, path, extension] = /^\/web\/(?:@\w+\/)?([\w/-]+\.(js|css))$/.exec(url) ?? [];
  const folder = process.env.LIAISON_PAGES;
  return folder && path && { like: BUILT_IN[extension], content: readFileSync(join(folder, path)) };
}

// Getting a token: from a one-use link, from the operator's OIDC issuer, or pasted.

import { ApiError, Client, randomId } from "../liaison.js";
import { encode, sha256 } from "./bytes.js";
import { button, field, form, h } from "./dom.js";

const FLOW = "liaison.sign-in";
const anonymous = new Client({});

/** The request that exchanges a code in the URL for a token. The code is taken out of the URL and the history. */
function takeCode() {
  const [query, code] = [
    new URLSearchParams(location.search),
    new URLSearchParams(location.hash.slice(1)).get("sign-in"),
  ];
  if (code) {
    history.replaceState(null, "", location.pathname);
    return { code };
  }
  const flow = JSON.parse(sessionStorage.getItem(FLOW) ?? "null");
  if (!flow || query.get("state") !== flow.state) return;
  sessionStorage.removeItem(FLOW);
  history.replaceState(null, "", flow.path);
  if (!query.has("code"))
    throw new ApiError(401, { detail: query.get("error_description") ?? "The sign-in was refused." });
  return { code: query.get("code"), code_verifier: flow.verifier, redirect_uri: `${location.origin}/` };
}

/** The token for the code in the URL, if there is one. @returns {Promise<string | undefined>} */
export async function redeemCode() {
  const body = takeCode();
  return body && (await anonymous.call("POST", "/v2/sign-in", { body })).access_token;
}

/** @param {{authorization_endpoint: string, client_id: string, scope: string, audience?: string}} oidc */
async function goToIssuer({ authorization_endpoint, client_id, scope, audience }) {
  const flow = { state: randomId(), verifier: randomId() + randomId(), path: location.pathname };
  sessionStorage.setItem(FLOW, JSON.stringify(flow));
  const pkce = { code_challenge: encode(await sha256(flow.verifier)), code_challenge_method: "S256" };
  const wish = {
    response_type: "code",
    client_id,
    scope,
    audience,
    redirect_uri: `${location.origin}/`,
    state: flow.state,
  };
  const url = new URL(authorization_endpoint);
  for (const [name, value] of Object.entries({ ...wish, ...pkce })) if (value) url.searchParams.set(name, value);
  location.assign(url);
}

/** @param {import("./dom.js").Child} notice @param {(token: string) => Promise<void>} useToken */
export function signInPage(notice, useToken) {
  const issuer = h("div", { hidden: true });
  anonymous.call("GET", "/v2/sign-in").then(
    ({ oidc }) =>
      oidc &&
      issuer.replaceWith(button("Continue with your organisation", () => goToIssuer(oidc), { class: "primary" })),
    () => {},
  );
  const withToken = form(
    (data) => useToken(String(data.get("token")).trim()),
    { class: "stack" },
    field("Member token", h("input", { name: "token", type: "password", required: true, autocomplete: "off" })),
    h("button", {}, "Use this token"),
  );
  return h(
    "main",
    { class: "gate card stack" },
    h("img", { src: "/web/icon.svg", alt: "", width: 48, height: 48 }),
    h("h1", {}, "Sign in to Liaison"),
    notice,
    issuer,
    h(
      "p",
      { class: "muted" },
      "For a sign-in link and its QR code, the operator runs ",
      h("code", {}, "liaison pair YOUR-NAME"),
      ".",
    ),
    h("details", {}, h("summary", {}, "I have a token"), withToken),
  );
}

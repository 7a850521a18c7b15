// Getting a token: from a one-use link, from the operator's OIDC issuer, or pasted.

import { ApiError, Client, randomId } from "../liaison.js";
import { Button } from "../ui/button.js";
import { Field, Form } from "../ui/form.js";
import { useLoad, useTitle } from "../ui/hooks.js";
import { html } from "../ui/html.js";
import { apiOf } from "./api.js";
import { encode, sha256 } from "./bytes.js";

const FLOW = "liaison.sign-in";
const anonymous = apiOf(new Client({}));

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
  const granted = query.get("code");
  if (!granted) throw new ApiError(401, { detail: query.get("error_description") ?? "The sign-in was refused." });
  return { code: granted, code_verifier: flow.verifier, redirect_uri: `${location.origin}/` };
}

/** The token for the code in the URL, if there is one. @returns {Promise<string | undefined>} */
export async function redeemCode() {
  const body = takeCode();
  return body && (await anonymous.post("/v2/sign-in", { body })).access_token;
}

/** @param {import("./api-types.js").Schema["OidcOptions"]} oidc */
async function goToIssuer({ authorization_endpoint, client_id, scope, audience }) {
  const flow = { state: randomId(), verifier: randomId() + randomId(), path: location.pathname };
  sessionStorage.setItem(FLOW, JSON.stringify(flow));
  const pkce = { code_challenge: encode(await sha256(flow.verifier)), code_challenge_method: "S256" };
  const request = {
    response_type: "code",
    client_id,
    scope,
    audience,
    redirect_uri: `${location.origin}/`,
    state: flow.state,
  };
  const url = new URL(authorization_endpoint);
  for (const [name, value] of Object.entries({ ...request, ...pkce })) if (value) url.searchParams.set(name, value);
  location.assign(url);
}

/** @param {{onToken: (token: string) => Promise<void>, children?: import("../ui/html.js").Children}} props */
export function SignInPage({ onToken, children }) {
  const oidc = useLoad((signal) => anonymous.get("/v2/sign-in", { signal }), []).data?.oidc;
  useTitle("Sign in");
  /** @param {FormData} data */
  const submit = (data) => onToken(String(data.get("token")).trim());
  return html`
    <main class="gate card stack">
      <img src="/web/icon.svg" alt="" width="48" height="48" />
      <h1>Sign in to Liaison</h1>
      ${children}
      ${oidc && html`<${Button} class="primary" onClick=${() => goToIssuer(oidc)}>Continue with your organisation<//>`}
      <p class="muted">For a sign-in link and its QR code, the operator runs <code>liaison pair YOUR-NAME</code>.</p>
      <details>
        <summary>I have a token</summary>
        <${Form} class="stack" field="token" onSubmit=${submit}>
          <${Field} label="Member token" name="token" type="password" required />
          <${Button}>Use this token<//>
        <//>
      </details>
    </main>
  `;
}

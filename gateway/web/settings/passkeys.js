// Passkeys, which irreversible asks need.

import { decode, encode, sha256 } from "../app/bytes.js";

/** @typedef {import("../app/api-types.js").Api} Api */
/** @typedef {import("../app/api-types.js").Schema["Passkeys"]} Passkeys */

/** ES256, EdDSA and RS256. */
const ALGORITHMS = [-7, -8, -257];

/** @param {Passkeys} passkeys @returns {PublicKeyCredentialDescriptor[]} */
const descriptors = ({ data }) => data.map(({ id }) => ({ type: "public-key", id: decode(id) }));

/** @param {Api} api @returns {Promise<Passkeys>} */
async function usable(api) {
  const passkeys = await api.get("/v2/recipients/me/passkeys");
  if (!isSecureContext || location.hostname !== passkeys.rp_id) {
    throw new Error(`Passkeys work only when this page is opened securely at ${passkeys.rp_id}.`);
  }
  return passkeys;
}

/** @param {Passkeys} passkeys @param {Uint8Array<ArrayBuffer>} challenge */
async function assert(passkeys, challenge) {
  /** @type {PublicKeyCredentialRequestOptions} */
  const publicKey = {
    challenge,
    rpId: passkeys.rp_id,
    allowCredentials: descriptors(passkeys),
    userVerification: "required",
  };
  const credential = /** @type {PublicKeyCredential} */ (await navigator.credentials.get({ publicKey }));
  const { clientDataJSON, authenticatorData, signature } = /** @type {AuthenticatorAssertionResponse} */ (
    credential.response
  );
  return {
    id: credential.id,
    client_data_json: encode(clientDataJSON),
    authenticator_data: encode(authenticatorData),
    signature: encode(signature),
  };
}

/** Has the person sign the hash of `text`. @param {Api} api @param {string} text */
export async function assertOver(api, text) {
  const passkeys = await usable(api);
  if (!passkeys.data.length)
    throw new Error("This cannot be undone, so it needs a passkey. Add one in Settings first.");
  return assert(passkeys, await sha256(text));
}

/** Any passkey after the first needs one of the others to vouch for it. @param {Api} api @param {string} name */
export async function addPasskey(api, name) {
  const passkeys = await usable(api);
  const offer = await api.post("/v2/recipients/me/passkeys/challenge");
  const challenge = decode(offer.challenge);
  const assertion = passkeys.data.length ? await assert(passkeys, challenge) : undefined;
  /** @type {PublicKeyCredentialCreationOptions} */
  const publicKey = {
    challenge,
    rp: { id: offer.rp_id, name: "Liaison" },
    user: { id: decode(offer.user_id), name: offer.user_name, displayName: offer.user_name },
    pubKeyCredParams: ALGORITHMS.map((alg) => ({ type: "public-key", alg })),
    authenticatorSelection: { userVerification: "required", residentKey: "preferred" },
    excludeCredentials: descriptors(passkeys),
  };
  const credential = /** @type {PublicKeyCredential} */ (await navigator.credentials.create({ publicKey }));
  const made = /** @type {AuthenticatorAttestationResponse} */ (credential.response);
  const key = {
    public_key: encode(made.getPublicKey() ?? new ArrayBuffer(0)),
    algorithm: made.getPublicKeyAlgorithm(),
  };
  const proof = {
    client_data_json: encode(made.clientDataJSON),
    authenticator_data: encode(made.getAuthenticatorData()),
  };
  await api.post("/v2/recipients/me/passkeys", { body: { name, id: credential.id, ...key, ...proof, assertion } });
}

/** @param {Api} api @param {string} id */
export async function removePasskey(api, id) {
  const passkeys = await usable(api);
  const { challenge } = await api.post("/v2/recipients/me/passkeys/challenge");
  await api.delete("/v2/recipients/me/passkeys/{passkey_id}", {
    path: { passkey_id: id },
    body: { challenge, assertion: await assert(passkeys, decode(challenge)) },
  });
}

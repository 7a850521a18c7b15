//! A relying party's checks, from sections 7.1 and 7.2 of Web Authentication.
//!
//! No attestation is asked for, and the browser extracts the public key, so nothing here is CBOR.

use aws_lc_rs::{
    digest::{SHA256, digest},
    signature::{self, ParsedPublicKey, VerificationAlgorithm},
};
use bytes::Bytes;
use liaison_asks_api::{Fault, PasskeyName};
use liaison_types::bounded::Binary;
use serde::Deserialize;
use url::Url;

use super::Passkey;

const USER_PRESENT: u8 = 1;
const USER_VERIFIED: u8 = 1 << 2;
const HAS_CREDENTIAL: u8 = 1 << 6;
/// The authenticator's model, which comes before a new credential.
const AAGUID_BYTES: usize = 16;

const CLIENT_DATA: &str = "client_data_json";
const AUTHENTICATOR_DATA: &str = "authenticator_data";

pub struct RelyingParty {
    pub id: String,
    /// With none, it is `http://localhost` on any port.
    origin: Option<String>,
}

/// What a browser returns from `navigator.credentials.create`.
pub struct NewPasskey {
    pub name: PasskeyName,
    pub id: Bytes,
    pub client_data_json: Bytes,
    pub authenticator_data: Bytes,
    pub public_key: Bytes,
    pub algorithm: i64,
}

/// What a browser returns from `navigator.credentials.get`.
pub struct Assertion {
    pub id: Bytes,
    pub client_data_json: Bytes,
    pub authenticator_data: Bytes,
    pub signature: Bytes,
}

impl From<liaison_asks_api::Assertion> for Assertion {
    fn from(json: liaison_asks_api::Assertion) -> Self {
        Self {
            id: json.id.0,
            client_data_json: json.client_data_json.0,
            authenticator_data: json.authenticator_data.0,
            signature: json.signature.0,
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ClientData {
    r#type: String,
    challenge: Binary<64>,
    origin: String,
    cross_origin: Option<bool>,
}

struct AuthenticatorData<'a> {
    flags: u8,
    sign_count: i64,
    rest: &'a [u8],
}

/// A registration that is sound in itself. The caller has yet to check that it issued the challenge.
pub struct Registration {
    pub challenge: Vec<u8>,
    pub sign_count: i64,
}

impl RelyingParty {
    pub fn new(public_url: Option<&Url>) -> Self {
        Self {
            id: public_url.and_then(Url::host_str).unwrap_or("localhost").into(),
            origin: public_url.map(|url| url.origin().ascii_serialization()),
        }
    }

    pub fn check_registration(&self, new: &NewPasskey) -> Result<Registration, Fault> {
        let challenge = self.challenge_in(&new.client_data_json, "webauthn.create")?;
        let data = self.authenticator_data(&new.authenticator_data)?;
        let attested_id = || {
            let (length, rest) = data.rest.get(AAGUID_BYTES..)?.split_first_chunk()?;
            rest.get(..u16::from_be_bytes(*length).into()).filter(|_| data.flags & HAS_CREDENTIAL != 0)
        };
        Fault::unless(attested_id() == Some(&new.id), "id", "is not the credential in authenticator_data")?;
        public_key(new.algorithm, &new.public_key)?;
        Ok(Registration { challenge, sign_count: data.sign_count })
    }

    /// Returns the passkey's new counter.
    pub fn check_assertion(
        &self,
        passkey: &Passkey,
        assertion: &Assertion,
        challenge: &[u8],
    ) -> Result<i64, Fault> {
        let signed_challenge = self.challenge_in(&assertion.client_data_json, "webauthn.get")?;
        Fault::unless(signed_challenge == challenge, CLIENT_DATA, "is over another challenge")?;
        let AuthenticatorData { sign_count, .. } = self.authenticator_data(&assertion.authenticator_data)?;
        let signed =
            [&assertion.authenticator_data, digest(&SHA256, &assertion.client_data_json).as_ref()].concat();
        let verified =
            public_key(passkey.algorithm, &passkey.public_key)?.verify_sig(&signed, &assertion.signature);
        Fault::unless(verified.is_ok(), "signature", "was not made by this passkey")?;
        // A passkey that is synced between devices keeps no counter, and always says 0.
        let has_advanced = sign_count > passkey.sign_count || (sign_count, passkey.sign_count) == (0, 0);
        Fault::unless(
            has_advanced,
            AUTHENTICATOR_DATA,
            "has a counter that did not rise, as a copied key's would",
        )?;
        Ok(sign_count)
    }

    fn challenge_in(&self, client_data: &[u8], ceremony: &str) -> Result<Vec<u8>, Fault> {
        let data: ClientData = serde_json::from_slice(client_data)
            .map_err(|_| Fault::new(CLIENT_DATA, "must be JSON with a type, a challenge and an origin"))?;
        Fault::unless(data.r#type == ceremony, CLIENT_DATA, format_args!("must have the type {ceremony}"))?;
        let expected = self.origin.as_deref().unwrap_or("http://localhost");
        let is_ours = match data.origin.strip_prefix(expected) {
            Some("") => true,
            Some(rest) if self.origin.is_none() => {
                rest.strip_prefix(':').is_some_and(|it| it.parse::<u16>().is_ok())
            }
            _ => false,
        };
        Fault::unless(is_ours, CLIENT_DATA, format_args!("must have the origin {expected}"))?;
        Fault::unless(data.cross_origin != Some(true), CLIENT_DATA, "comes from a frame in another site")?;
        Ok(data.challenge.0.into())
    }

    fn authenticator_data<'a>(&self, bytes: &'a [u8]) -> Result<AuthenticatorData<'a>, Fault> {
        let read = || {
            let (rp_id_hash, rest) = bytes.split_first_chunk::<32>()?;
            let (&[flags, ref count @ ..], rest) = rest.split_first_chunk::<5>()?;
            Some((
                rp_id_hash,
                AuthenticatorData { flags, sign_count: u32::from_be_bytes(*count).into(), rest },
            ))
        };
        let (rp_id_hash, data) = read().ok_or_else(|| Fault::new(AUTHENTICATOR_DATA, "is too short"))?;
        let is_ours = rp_id_hash == digest(&SHA256, self.id.as_bytes()).as_ref();
        Fault::unless(
            is_ours,
            AUTHENTICATOR_DATA,
            format_args!("must be for the relying party {}", self.id),
        )?;
        Fault::unless(
            data.flags & USER_PRESENT != 0,
            AUTHENTICATOR_DATA,
            "must say that the user was present",
        )?;
        Fault::unless(
            data.flags & USER_VERIFIED != 0,
            AUTHENTICATOR_DATA,
            "must say that the user was verified",
        )?;
        Ok(data)
    }
}

fn public_key(cose_algorithm: i64, der: &[u8]) -> Result<ParsedPublicKey, Fault> {
    let algorithm: &'static dyn VerificationAlgorithm = match cose_algorithm {
        -7 => &signature::ECDSA_P256_SHA256_ASN1,
        -8 => &signature::ED25519,
        -257 => &signature::RSA_PKCS1_2048_8192_SHA256,
        _ => return Err(Fault::new("algorithm", "must be -7 (ES256), -8 (EdDSA) or -257 (RS256)")),
    };
    ParsedPublicKey::new(algorithm, der)
        .map_err(|_| Fault::new("public_key", "must be a SubjectPublicKeyInfo for that algorithm"))
}

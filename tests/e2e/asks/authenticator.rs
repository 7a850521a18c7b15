//! A passkey in software, with the browser that would pass on what it signs.

use aws_lc_rs::{
    digest::{SHA256, digest},
    encoding::AsDer,
    rand::SystemRandom,
    rsa,
    signature::{ECDSA_P256_SHA256_ASN1_SIGNING, EcdsaKeyPair, Ed25519KeyPair, KeyPair, RSA_PKCS1_SHA256},
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use liaison_types::random;
use serde_json::{Value, json};

pub const ES256: i64 = -7;
pub const EDDSA: i64 = -8;
pub const RS256: i64 = -257;

pub fn encode(bytes: impl AsRef<[u8]>) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

type Sign = Box<dyn Fn(&[u8]) -> Vec<u8>>;

pub struct Authenticator {
    pub id: [u8; 20],
    algorithm: i64,
    public_key: String,
    sign: Sign,
    pub setting: Setting,
}

/// All that a test can get wrong on purpose.
#[derive(Clone, Copy)]
pub struct Setting {
    pub origin: &'static str,
    pub cross_origin: bool,
    pub rp_id: &'static str,
    pub flags: u8,
    pub count: u32,
}

impl Authenticator {
    pub fn new(algorithm: i64) -> Self {
        let (public_key, sign): (_, Sign) = match algorithm {
            ES256 => {
                let key = EcdsaKeyPair::generate(&ECDSA_P256_SHA256_ASN1_SIGNING).unwrap();
                let public = encode(key.public_key().as_der().unwrap().as_ref());
                (public, Box::new(move |data| key.sign(&SystemRandom::new(), data).unwrap().as_ref().into()))
            }
            EDDSA => {
                let key = Ed25519KeyPair::generate().unwrap();
                let public = encode(key.public_key().as_der().unwrap().as_ref());
                (public, Box::new(move |data| key.sign(data).as_ref().into()))
            }
            _ => {
                let key = rsa::KeyPair::generate(rsa::KeySize::Rsa2048).unwrap();
                let public = encode(key.public_key().as_der().unwrap().as_ref());
                let sign = move |data: &[u8]| {
                    let mut signature = vec![0; key.public_modulus_len()];
                    key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), data, &mut signature).unwrap();
                    signature
                };
                (public, Box::new(sign))
            }
        };
        let setting = Setting {
            origin: "http://localhost:8080",
            cross_origin: false,
            rp_id: "localhost",
            flags: 0b101,
            count: 0,
        };
        Self { id: random(), algorithm, public_key, sign, setting }
    }

    /// The client data and the authenticator data.
    fn data(&self, ceremony: &str, challenge: &str) -> (String, Vec<u8>) {
        let Setting { origin, cross_origin, rp_id, flags, count } = self.setting;
        let client =
            json!({"type": ceremony, "challenge": challenge, "origin": origin, "crossOrigin": cross_origin});
        (
            client.to_string(),
            [digest(&SHA256, rp_id.as_bytes()).as_ref(), &[flags], &count.to_be_bytes()].concat(),
        )
    }

    pub fn create(&self, challenge: &str) -> Value {
        let (client, mut data) = self.data("webauthn.create", challenge);
        data[32] |= 1 << 6;
        // The model, the id after its length, and an empty map where the key would be.
        data.extend([&[0; 16][..], &[0, 20], &self.id, &[0xa0]].concat());
        json!({
            "name": "Phone", "id": encode(self.id), "client_data_json": encode(client),
            "authenticator_data": encode(data), "public_key": self.public_key, "algorithm": self.algorithm,
        })
    }

    pub fn get(&self, challenge: &str) -> Value {
        self.signed("webauthn.get", challenge)
    }

    pub fn signed(&self, ceremony: &str, challenge: &str) -> Value {
        let (client, data) = self.data(ceremony, challenge);
        let signature = (self.sign)(&[&data, digest(&SHA256, client.as_bytes()).as_ref()].concat());
        json!({
            "id": encode(self.id), "client_data_json": encode(client),
            "authenticator_data": encode(data), "signature": encode(signature),
        })
    }
}

/// What a passkey signs to answer this ask.
pub fn challenge_of(ask: &Value) -> String {
    let subject = format!("{}.{}", ask["id"].as_str().unwrap(), ask["digest"].as_str().unwrap());
    encode(digest(&SHA256, subject.as_bytes()))
}

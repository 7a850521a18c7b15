//! P-256 keys, for JWTs that others can verify.

use std::sync::{Arc, OnceLock};

use aws_lc_rs::{
    rand::SystemRandom,
    signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair},
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use jsonwebtoken::{
    Algorithm, DecodingKey, Header,
    jwk::{Jwk, JwkSet, PublicKeyUse},
};
use liaison_types::Id;
use parking_lot::Mutex;
use serde::Serialize;

use super::{Purpose, Stored, failed};
use crate::db::{Conn, Db, Result, Tx};

pub struct Es256 {
    /// The `kid` of what it signs.
    pub id: String,
    pub public: DecodingKey,
    /// The public key as an uncompressed point.
    pub point: Vec<u8>,
    /// PKCS #8.
    secret: Vec<u8>,
    /// Parsing the secret checks it, which costs as much as a signature.
    pair: OnceLock<Option<EcdsaKeyPair>>,
}

/// A purpose's newest key. It is looked up for each use, so a rotation is immediate, but parsed only once.
pub struct CurrentKey {
    purpose: Purpose,
    last: Mutex<Arc<Es256>>,
}

impl CurrentKey {
    /// The key is created if there is none.
    pub async fn load(db: &Db, purpose: Purpose) -> Result<Self> {
        Ok(Self { purpose, last: Mutex::new(Es256::load(db, purpose).await?.into()) })
    }

    pub async fn get(&self, conn: &mut Conn) -> Result<Arc<Es256>> {
        let newest = Es256::current(conn, self.purpose).await?;
        let mut last = self.last.lock();
        if last.id != newest.id {
            *last = newest.into();
        }
        Ok(last.clone())
    }
}

impl From<Stored> for Es256 {
    fn from(key: Stored) -> Self {
        Self {
            id: key.id.to_string(),
            public: DecodingKey::from_ec_der(&key.public),
            secret: key.secret,
            pair: OnceLock::new(),
            point: key.public,
        }
    }
}

impl Es256 {
    /// The purpose's newest key, which is created if there is none.
    pub async fn load(db: &Db, purpose: Purpose) -> Result<Self> {
        purpose.newest_or_create(db, generate).await.map(Self::from)
    }

    /// The newest key of a purpose that was loaded before. Reading it for each use makes a rotation immediate.
    pub async fn current(conn: &mut Conn, purpose: Purpose) -> Result<Self> {
        purpose.newest(conn).await?.map(Self::from).ok_or_else(|| failed("it is missing"))
    }

    /// Retires the purpose's key for a new one. Only the public half of a retired key is kept.
    pub async fn rotate(db: &Db, purpose: Purpose) -> Result<Self> {
        db.write(async |tx| Self::replace(tx, purpose).await).await?;
        db.scrub().await?;
        Self::load(db, purpose).await
    }

    /// The same as part of a transaction, which a `scrub` should follow. Returns the new key's id.
    pub async fn replace(tx: &mut Tx, purpose: Purpose) -> Result<String> {
        let key = generate()?;
        purpose.replace(tx, &key).await.map(|()| key.id.to_string())
    }

    /// Every key that the purpose ever had, newest first. Only the first can sign.
    pub async fn all(conn: &mut Conn, purpose: Purpose) -> Result<Vec<Self>> {
        Ok(purpose.all(conn).await?.into_iter().map(Self::from).collect())
    }

    /// The public half of every key that the purpose ever had, newest first.
    pub async fn published(conn: &mut Conn, purpose: Purpose) -> Result<JwkSet> {
        let publish = |key: Self| {
            let mut jwk = Jwk::from_decoding_key(&key.public, Some(Algorithm::ES256)).map_err(failed)?;
            jwk.common.key_id = Some(key.id);
            jwk.common.public_key_use = Some(PublicKeyUse::Signature);
            Ok(jwk)
        };
        let keys = Self::all(conn, purpose).await?.into_iter().map(publish);
        Ok(JwkSet { keys: keys.collect::<Result<_>>()? })
    }

    pub fn sign(&self, typ: &str, claims: &impl Serialize) -> Result<String> {
        let header =
            Header { typ: Some(typ.into()), kid: Some(self.id.clone()), ..Header::new(Algorithm::ES256) };
        let parse = || EcdsaKeyPair::from_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, &self.secret).ok();
        let pair = self.pair.get_or_init(parse).as_ref().ok_or_else(|| failed("it is retired or damaged"))?;
        let signed = format!("{}.{}", segment(&header)?, segment(claims)?);
        let signature = pair.sign(&SystemRandom::new(), signed.as_bytes()).map_err(failed)?;
        Ok(format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
    }
}

fn segment(value: &impl Serialize) -> Result<String> {
    Ok(BASE64_URL_SAFE_NO_PAD.encode(serde_json::to_vec(value).map_err(failed)?))
}

fn generate() -> Result<Stored> {
    let pair = EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING).map_err(failed)?;
    Ok(Stored {
        id: Id::random(),
        secret: pair.to_pkcs8v1().map_err(failed)?.as_ref().to_vec(),
        public: pair.public_key().as_ref().to_vec(),
    })
}

//! Whether a receipt is genuine, and whether a message is the one that it was signed for.

use anyhow::{Context, Result, anyhow, ensure};
use jiff::Timestamp;
use jsonwebtoken::{Algorithm, DecodingKey, Validation, errors::ErrorKind, jwk::Jwk};
use liaison_asks_api::{Receipt, digest};
use serde::Serialize;
use serde_json::{Value, json};

/// How much of the message was compared with the receipt.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Compared {
    /// No message was given.
    Nothing,
    /// The message is erased.
    Digest,
    /// This copy of the message shows no answer.
    Request,
    RequestAndAnswer,
}

/// The claims, if one of `keys` signed them as a receipt.
pub fn signature(token: &str, keys: &[Value]) -> Result<Receipt> {
    let header = jsonwebtoken::decode_header(token).map_err(|_| anyhow!("this is not a receipt"))?;
    ensure!(header.typ.as_deref() == Some(Receipt::TYPE), "this is a token of another type, not a receipt");
    ensure!(header.alg == Algorithm::ES256, "it is not signed with ES256");
    let id = header.kid.context("it names no key")?;
    let key = keys.iter().find(|key| key["kid"] == *id).with_context(|| {
        format!("its key, {id}, is not in the key set. A set saved before a rotation lacks the newer key")
    })?;
    let key =
        serde_json::from_value::<Jwk>(key.clone()).ok().and_then(|jwk| DecodingKey::from_jwk(&jwk).ok());
    let key = key.with_context(|| format!("the key {id} in the key set cannot be read"))?;

    // A receipt never expires.
    let mut validation = Validation::new(Algorithm::ES256);
    validation.required_spec_claims.clear();
    jsonwebtoken::decode(token, &key, &validation).map(|token| token.claims).map_err(|error| {
        match error.kind() {
            ErrorKind::Json(_) => anyhow!("its claims are not those of a receipt"),
            _ => anyhow!("its signature is wrong"),
        }
    })
}

pub fn message(receipt: &Receipt, message: &Value) -> Result<Compared> {
    let same = |field: &str, signed: Value| {
        let shown = field.split('.').fold(message, |value, key| &value[key]);
        ensure!(*shown == signed, "the message's {field} is {shown}, but the receipt says {signed}");
        Ok(())
    };
    same("id", json!(receipt.sub))?;
    same("livemode", json!(receipt.livemode))?;
    same("digest", json!(receipt.req_digest))?;

    let resolution = &message["resolution"];
    if !resolution.is_null() || message["status"] != "pending" {
        same("status", json!(if receipt.responded_by == "system" { "expired" } else { "answered" }))?;
    }
    if !resolution.is_null() {
        same("resolution.decision", json!(receipt.decision))?;
        same("resolution.responded_by.id", json!(receipt.responded_by))?;
        same("resolution.via", json!(receipt.via))?;
        same("resolution.assurance", json!(receipt.assurance))?;
        same("resolution.digest", json!(receipt.req_digest))?;
        let time = resolution["responded_at"].as_str().and_then(|text| text.parse::<Timestamp>().ok());
        ensure!(
            time.is_some_and(|time| time.as_second() == receipt.iat),
            "the message's resolution.responded_at is not the time in the receipt"
        );
    }

    let (request, answer) = (digest::of_message(message), digest::of_resolution(resolution));
    // The content must really be gone, or a message marked as erased could bypass the digests.
    let is_blank = request == digest::of_message(&json!({})) && answer == digest::of_resolution(&json!({}));
    if is_blank && !message["erased_at"].is_null() {
        return Ok(Compared::Digest);
    }
    ensure!(request == receipt.req_digest, "the message's content is not what the person was shown");
    if resolution.is_null() {
        return Ok(Compared::Request);
    }
    ensure!(answer == receipt.answer_digest, "the message's answer is not the one that was given");
    Ok(Compared::RequestAndAnswer)
}

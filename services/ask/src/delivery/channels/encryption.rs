//! Message encryption for Web Push (RFC 8291): one `aes128gcm` record that only the browser can read.

use aws_lc_rs::{
    aead::{AES_128_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey},
    agreement::{self, ECDH_P256, ParsedPublicKey, PrivateKey, UnparsedPublicKey},
    error::Unspecified,
    hkdf::{HKDF_SHA256, KeyType, Salt},
};
use bytes::Bytes;
use liaison_asks_api::Fault;
use liaison_types::random;

/// The longest body that every push service takes.
const RECORD_BYTES: u32 = 4096;
/// What is left of it after the header, the delimiter and the tag.
pub const MAX_PLAINTEXT_BYTES: usize = RECORD_BYTES as usize - 86 - 1 - 16;
const POINT_BYTES: u8 = 65;
const LAST_RECORD: u8 = 2;

pub struct ReceiverKeys {
    pub p256dh: Bytes,
    pub auth: Bytes,
}

impl ReceiverKeys {
    pub fn check(&self) -> Result<(), Fault> {
        let is_point = self.p256dh.len() == usize::from(POINT_BYTES)
            && ParsedPublicKey::try_from(UnparsedPublicKey::new(&ECDH_P256, &self.p256dh)).is_ok();
        Fault::unless(is_point, "keys.p256dh", "must be an uncompressed point on P-256")?;
        Fault::unless(self.auth.len() == 16, "keys.auth", "must be 16 bytes")
    }

    pub fn encrypt(&self, plaintext: &[u8]) -> Result<Vec<u8>, Unspecified> {
        self.encrypt_as(&PrivateKey::generate(&ECDH_P256)?, &random(), plaintext)
    }

    fn encrypt_as(
        &self,
        sender: &PrivateKey,
        salt: &[u8; 16],
        plaintext: &[u8],
    ) -> Result<Vec<u8>, Unspecified> {
        let (ours, theirs) = (sender.compute_public_key()?, UnparsedPublicKey::new(&ECDH_P256, &self.p256dh));
        let secret: [u8; 32] = agreement::agree(sender, theirs, Unspecified, |shared| {
            hkdf(&self.auth, shared, &[b"WebPush: info\0", &self.p256dh, ours.as_ref()])
        })?;
        let key: [u8; 16] = hkdf(salt, &secret, &[b"Content-Encoding: aes128gcm\0"])?;
        let nonce: [u8; NONCE_LEN] = hkdf(salt, &secret, &[b"Content-Encoding: nonce\0"])?;

        let mut record = [plaintext, &[LAST_RECORD]].concat();
        let key = LessSafeKey::new(UnboundKey::new(&AES_128_GCM, &key)?);
        key.seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut record)?;
        Ok([&salt[..], &RECORD_BYTES.to_be_bytes(), &[POINT_BYTES], ours.as_ref(), &record].concat())
    }
}

fn hkdf<const N: usize>(salt: &[u8], secret: &[u8], info: &[&[u8]]) -> Result<[u8; N], Unspecified> {
    struct Length(usize);
    impl KeyType for Length {
        fn len(&self) -> usize {
            self.0
        }
    }
    let mut output = [0; N];
    Salt::new(HKDF_SHA256, salt).extract(secret).expand(info, Length(N))?.fill(&mut output)?;
    Ok(output)
}

#[cfg(test)]
mod tests {
    use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};

    use super::*;

    #[test]
    fn the_example_of_rfc_8291_comes_out_byte_for_byte() {
        let bytes = |text| BASE64_URL_SAFE_NO_PAD.decode(text).unwrap();
        let keys = ReceiverKeys {
            p256dh: bytes(
                "BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkNtoIAiw4",
            )
            .into(),
            auth: bytes("BTBZMqHH6r4Tts7J_aSIgg").into(),
        };
        let sender =
            PrivateKey::from_private_key(&ECDH_P256, &bytes("yfWPiYE-n46HLnH0KqZOF1fJJU3MYrct3AELtAQ-oRw"));
        let salt = bytes("DGv6ra1nlYgDCS1FRnbzlw").try_into().unwrap();
        let body = keys.encrypt_as(&sender.unwrap(), &salt, b"When I grow up, I want to be a watermelon");
        let expected = "DGv6ra1nlYgDCS1FRnbzlwAAEABBBP4z9KsN6nGRTbVYI_c7VJSPQTBtkgcy27mlmlMoZIIgDll6e3vCYLocInmYWAmS6Tlz\
                        AC8wEqKK6PBru3jl7A_yl95bQpu6cVPTpK4Mqgkf1CXztLVBSt2Ks3oZwbuwXPXLWyouBWLVWGNWQexSgSxsj_Qulcy4a-fN";
        assert_eq!(body.unwrap(), bytes(expected));
        assert_eq!(keys.encrypt(&[0; MAX_PLAINTEXT_BYTES]).unwrap().len(), 4096);
    }
}

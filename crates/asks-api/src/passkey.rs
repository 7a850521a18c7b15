//! What a passkey signs, as a browser passes it on.

use liaison_proto::ask as pb;
use liaison_types::bounded::{Binary, Filled};
use schemars::JsonSchema;
use serde::Deserialize;

pub type CredentialId = Binary<1023>;
pub type PasskeyName = Filled<100>;

/// The result of `navigator.credentials.get`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Assertion {
    pub id: CredentialId,
    pub client_data_json: Binary<4096>,
    pub authenticator_data: Binary<4096>,
    pub signature: Binary<1024>,
}

impl From<Assertion> for pb::Assertion {
    fn from(Assertion { id, client_data_json, authenticator_data, signature }: Assertion) -> Self {
        Self {
            id: id.0,
            client_data_json: client_data_json.0,
            authenticator_data: authenticator_data.0,
            signature: signature.0,
        }
    }
}

//! The `crisis_resource` block.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Attribution, Kind};
use crate::render::compose::{bullet_list, link, paragraph_with_list, strong, text};
use crate::{Inline, Version};

/// A service that helps people in distress, and the ways to reach it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "CrisisResourceBlock")]
pub struct CrisisResource {
    #[serde(default)]
    pub version: Version,
    pub name: String,
    /// What the service offers.
    pub text: String,
    pub phone: Option<String>,
    /// The number that takes text messages.
    pub sms: Option<String>,
    pub url: Option<String>,
    pub artifact_uri: Option<String>,
}

impl Kind for CrisisResource {
    fn to_markdown(&self) -> String {
        let contacts = [
            self.phone.as_ref().map(|phone| text(&format!("Call {phone}"))),
            self.sms.as_ref().map(|sms| text(&format!("Text {sms}"))),
            self.url.as_ref().map(|url| link(url, url)),
        ];
        let about = vec![strong(text(&self.name)), Inline::HardBreak, text(&self.text)];
        paragraph_with_list(about, bullet_list(contacts.into_iter().flatten().map(|contact| vec![contact])))
    }

    fn attribute(&mut self, to: Attribution<'_>) {
        self.artifact_uri = Some(to.artifact_uri.to_owned());
    }
}

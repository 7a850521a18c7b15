//! The member for whom a gRPC call is made, as metadata.

use liaison_platform::grpc::invalid;
use liaison_types::text;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode, utf8_percent_encode};
use tonic::{Request, Status};

const MEMBER: &str = "liaison-member";
const ORG: &str = "liaison-org";
const DISPLAY_NAME: &str = "liaison-display-name";
/// Metadata is ASCII, so names are percent-encoded. Ordinary ones can still be typed as they are.
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%').add(b' ');

/// The member for whom a call is made.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Caller {
    pub member: String,
    pub org: String,
    pub display_name: Option<String>,
}

impl Caller {
    pub const DEFAULT_ORG: &str = "default";

    /// A request on this member's behalf.
    pub fn request<T>(&self, message: T) -> Request<T> {
        let mut request = Request::new(message);
        let names = [
            (MEMBER, Some(&self.member)),
            (ORG, Some(&self.org)),
            (DISPLAY_NAME, self.display_name.as_ref()),
        ];
        for (key, name) in names {
            if let Some(name) = name {
                let value = utf8_percent_encode(name, ESCAPED).to_string().try_into();
                request.metadata_mut().insert(key, value.expect("percent-encoded text is valid metadata"));
            }
        }
        request
    }

    /// Takes a request apart into its member and its message.
    pub fn split<T>(request: Request<T>) -> Result<(Self, T), Status> {
        let read = |key: &'static str| {
            let Some(value) = request.metadata().get(key) else { return Ok(None) };
            let name = percent_decode(value.as_bytes()).decode_utf8().map_err(|error| refusal(key, error))?;
            text::check_name(&name).map_err(|error| refusal(key, error))?;
            Ok::<_, Status>(Some(name.into_owned()))
        };
        let caller = Self {
            member: read(MEMBER)?.ok_or_else(|| refusal(MEMBER, "it must name the member to act for"))?,
            org: read(ORG)?.unwrap_or_else(|| Self::DEFAULT_ORG.into()),
            display_name: read(DISPLAY_NAME)?,
        };
        liaison_platform::context::Context::set_tenant(&caller.org);
        Ok((caller, request.into_inner()))
    }
}

fn refusal(key: &str, cause: impl std::fmt::Display) -> Status {
    invalid(key, "invalid_caller", format_args!("The metadata {key} is not usable: {cause}."))
}

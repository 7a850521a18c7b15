//! `GrantService`.

use liaison_proto::ask::{self as pb, grant_service_server::GrantService};
use tonic::{Request, Response};

use super::{Reply, id};
use crate::{Asks, error::Error, paging::Window};

#[tonic::async_trait]
impl GrantService for Asks {
    async fn list_grants(&self, request: Request<pb::ListGrantsRequest>) -> Reply<pb::ListGrantsResponse> {
        let (actor, request) = self.split(request).await?;
        let (recipient, window) = (actor.signed_in()?.0.recipient, Window::new(request.page)?);
        let mut grants = self.grants(recipient, &window).await.map_err(Error::from)?;
        let next_cursor =
            window.cut(&mut grants, |it| (it.created_at.unwrap_or_default().into(), it.message_id.clone()));
        Ok(Response::new(pb::ListGrantsResponse { grants, next_cursor }))
    }

    async fn delete_grant(&self, request: Request<pb::DeleteGrantRequest>) -> Reply<pb::DeleteGrantResponse> {
        let (actor, request) = self.split(request).await?;
        let recipient = actor.signed_in()?.0.recipient;
        match self.end_grant(recipient, id("grant", &request.grant_id)?).await.map_err(Error::from)? {
            true => Ok(Response::new(pb::DeleteGrantResponse {})),
            false => Err(Error::NotFound("grant").into()),
        }
    }
}

//! The gRPC metadata `liaison-api-key`, which holds an API key as it was printed.

use liaison_platform::grpc::Details;
use liaison_proto::ask::{ListMessagesRequest, message_service_client::MessageServiceClient};
use tonic::{Code, Request};

use crate::{
    grpc::channel,
    harness::{Stack, eventually},
};

#[tokio::test]
async fn a_key_counts_beside_a_service_token_and_until_it_is_revoked() {
    let stack = Stack::start().await;
    let (key, service) = (stack.key("ana", &[]).await.token, stack.token(&["--service"]).await);
    let list = async |token: &str, key: &str| {
        let mut request = Request::new(ListMessagesRequest::default());
        request.metadata_mut().insert("authorization", format!("Bearer {token}").parse().unwrap());
        request.metadata_mut().insert("liaison-api-key", key.parse().unwrap());
        let listed = MessageServiceClient::new(channel(&stack.grpc("ask"))).list_messages(request).await;
        listed.map(drop).map_err(|status| (status.code(), Details::of(&status).field))
    };
    let bad_key = Err((Code::InvalidArgument, "liaison-api-key".into()));
    assert_eq!(list(&service, &key).await, Ok(()));
    assert_eq!(list(&service, "lia_live_unknown").await, bad_key);
    assert_eq!(list(&key, &key).await, Err((Code::Unauthenticated, String::new())));

    stack.run(&["key", "revoke", &key]).await;
    eventually("the key's refusal", async || list(&service, &key).await == bad_key).await;
}

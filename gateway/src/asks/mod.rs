//! The Asks API: an agent asks, a person answers, and the receipt proves it.

/// Adds a table of routes: the method, the path below the root, the operation's id, its summary and its handler.
macro_rules! add_routes {
    ($api:ident; $($method:ident $path:literal, $id:literal, $summary:literal, $handler:path;)*) => {$(
        let [root, alias] = $crate::asks::ROOTS.map(|root| format!("{root}{}", $path));
        $api.add(axum::http::Method::$method, &root, $id, $summary, $handler);
        $api.add_alias(axum::http::Method::$method, &alias, $handler);
    )*};
}
pub(crate) use add_routes;

mod client;
mod delivery;
mod directory;
mod discovery;
mod events;
mod grants;
mod input;
mod list;
mod media;
mod messages;
mod passkeys;
mod preview;
mod problem;
mod push;
mod receipts;
mod sessions;

use axum::http::Method;
pub use client::Client;
pub use input::{Document, SmallBody};
pub use passkeys::routes as passkey_routes;
pub use problem::Problem;

use crate::openapi::Api;

pub const ROOTS: [&str; 2] = ["/v2", "/api/v2"];

pub fn owns(path: &str) -> bool {
    ROOTS
        .iter()
        .filter_map(|root| path.strip_prefix(root))
        .any(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub fn routes(api: &mut Api) {
    api.group("Asks", "An agent asks or notifies, a person answers, and the answer has a signed receipt.");
    add_routes! { api;
        POST "/messages", "createMessage", "Send a notice, or ask a person", messages::create;
        GET "/messages", "listAskMessages", "List messages", messages::list;
        POST "/messages/preview", "previewMessage", "See how a message would look, without sending it", preview::preview;
        GET "/messages/{message_id}", "getMessage", "Read a message, or wait for an ask to settle", messages::get;
        DELETE "/messages/{message_id}", "eraseMessage", "Erase the content, and keep the digest and receipt", messages::erase;
        POST "/messages/{message_id}/cancel", "cancelMessage", "Withdraw a pending ask", messages::cancel;
        POST "/messages/{message_id}/responses", "respond", "Answer an ask", messages::respond;
        GET "/recipients/me/grants", "listGrants", "List your grants, which approve later asks", grants::list;
        DELETE "/recipients/me/grants/{grant_id}", "deleteGrant", "End a grant, and be asked again", grants::delete;
        GET "", "discover", "See what this server offers, and its limits", discovery::get;
        POST "/media/uploads", "createUpload", "Announce a file, and get the URL for its bytes", media::create;
        GET "/media/{media_id}", "getMedia", "Read an upload", media::get;
        GET "/events", "getEvents", "List events, or follow them as server-sent events", events::get;
    }
    api.add(
        Method::GET,
        "/.well-known/jwks.json",
        "getReceiptKeys",
        "Fetch the keys that verify receipts",
        receipts::keys,
    );
    api.group("Sessions", "An agent reports on a long run, and a person steers it.");
    add_routes! { api;
        POST "/sessions", "createSession", "Start a session", sessions::create;
        GET "/sessions", "listSessions", "List sessions", sessions::list;
        GET "/sessions/{session_id}", "getSession", "Read a session", sessions::get;
        PATCH "/sessions/{session_id}", "updateSession", "Report progress", sessions::update;
        POST "/sessions/{session_id}/end", "endSession", "End a session", sessions::end;
        POST "/sessions/{session_id}/steers", "createSteer", "Give a running agent an instruction", sessions::steer;
        POST "/sessions/{session_id}/steers/lease", "leaseSteers", "Take the queued instructions", sessions::lease;
        POST "/messages/{message_id}/ack", "ackSteer", "Say what became of a steer", sessions::ack;
    }
    api.group("Directory", "The org, and the projects, agents and recipients that messages name.");
    add_routes! { api;
        GET "/org", "getOrg", "Read the org's appearance", directory::get_org;
        PATCH "/org", "updateOrg", "Change the org's appearance", directory::update_org;
        GET "/projects", "listProjects", "List projects", directory::list_projects;
        GET "/projects/{project}", "getProject", "Read a project, by its id, slug or alias", directory::get_project;
        PATCH "/projects/{project}", "updateProject", "Change a project", directory::update_project;
        DELETE "/projects/{project}", "deleteProject", "Delete a project and all that is in it", directory::delete_project;
        GET "/agents", "listAgents", "List agents", directory::list_agents;
        GET "/agents/{agent_id}", "getAgent", "Read an agent", directory::get_agent;
        PATCH "/agents/{agent_id}", "updateAgent", "Change an agent's appearance", directory::update_agent;
        GET "/recipients", "listRecipients", "List recipients", directory::list_recipients;
        POST "/recipients", "createRecipient", "Find or create a member's recipient", directory::create_recipient;
        GET "/recipients/{recipient}", "getRecipient", "Read a recipient, by its id, ext: and a member, or me", directory::get_recipient;
        PATCH "/recipients/{recipient}", "updateRecipient", "Change a recipient", directory::update_recipient;
    }
    api.group("Delivery", "Webhooks for agents, and notifications for people.");
    delivery::routes(api);
    push::routes(api);
}

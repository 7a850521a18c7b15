//! Routes and their OpenAPI description, made together. A handler's argument and return types say what it
//! takes and gives, so `/openapi.json` cannot drift from what is served. What types cannot say is in `text/`.

mod example;
mod operation;
mod text;
mod token;

use std::sync::{Arc, LazyLock};

use axum::{
    Router,
    handler::Handler,
    http::{Method, header::CONTENT_TYPE},
    routing::{MethodFilter, get, on},
};
use bytes::Bytes;
pub use operation::{Created, Describe, Operation, Signature};
use schemars::{Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde::Serialize;
use serde_json::{Value, json};

use self::{text::Text, token::Token};
use crate::Shared;

#[derive(Default)]
pub struct Api {
    router: Router<Shared>,
    described: Vec<Described>,
    groups: Vec<Group>,
}

#[derive(Serialize)]
struct Group {
    name: String,
    description: &'static str,
    /// Their ids in the order for reading, which the document's paths are not in.
    #[serde(rename = "x-operations")]
    operations: Vec<String>,
}

struct Described {
    method: Method,
    path: String,
    id: String,
    summary: String,
    group: String,
    describe: fn(&mut Operation),
}

impl Api {
    /// The routes that are added next are listed under this tag.
    pub fn group(&mut self, name: &str, description: &'static str) {
        if self.groups.last().is_none_or(|last| last.name != name) {
            self.groups.push(Group { name: name.into(), description, operations: Vec::new() });
        }
    }

    pub fn add<H, T: 'static, Args>(
        &mut self,
        method: Method,
        path: &str,
        id: &str,
        summary: &str,
        handler: H,
    ) where
        H: Handler<T, Shared> + Signature<Args>,
    {
        let group = self.groups.last_mut().expect("a group comes before its routes");
        group.operations.push(id.into());
        self.described.push(Described {
            method: method.clone(),
            path: path.into(),
            id: id.into(),
            summary: summary.into(),
            group: group.name.clone(),
            describe: H::describe,
        });
        self.add_alias(method, path, handler);
    }

    /// Serves a route that is described under another path.
    pub fn add_alias<H: Handler<T, Shared>, T: 'static>(&mut self, method: Method, path: &str, handler: H) {
        let filter = MethodFilter::try_from(method).expect("routes use standard methods");
        self.router = std::mem::take(&mut self.router).route(path, on(filter, handler));
    }

    /// The routes, with `/openapi.json` among them. It is written when first asked for, as most servers never are.
    pub fn finish(self, public_url: Option<&str>) -> Router<Shared> {
        let server = public_url.unwrap_or("/").to_owned();
        let text = Arc::new(LazyLock::new(move || {
            Bytes::from(document(self.described, &self.groups, &server).to_string())
        }));
        self.router.route(
            "/openapi.json",
            get(async move || ([(CONTENT_TYPE, "application/json")], Bytes::clone(&text))),
        )
    }
}

/// Generators drop the properties beside a `$ref`, and with them the tag of an enum's variant.
fn extend_with_all_of(schema: &mut Schema) {
    if schema.get("properties").is_some()
        && let Some(reference) = schema.remove("$ref")
    {
        schema.insert("allOf".into(), json!([{"$ref": reference}]));
    }
}

fn document(routes: Vec<Described>, groups: &[Group], server: &str) -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|it| it.definitions_path = "/components/schemas".into())
        .with_transform(RecursiveTransform(extend_with_all_of));
    let (mut schemas, mut paths) = (settings.into_generator(), json!({}));
    let text = Text::load();
    for Described { method, path, id, summary, group, describe } in routes {
        let mut operation = Operation::new(&mut schemas, &path, &id, &summary, &group);
        describe(&mut operation);
        let mut operation = operation.finish();
        text.annotate(&id, method.as_str(), &path, &mut operation);
        paths[&path][method.as_str().to_lowercase()] = operation;
    }
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Liaison",
            "description": text.introduction.trim(),
            "version": env!("CARGO_PKG_VERSION"),
            "license": {"name": env!("CARGO_PKG_LICENSE"), "identifier": env!("CARGO_PKG_LICENSE")},
        },
        "servers": [{"url": server}],
        "tags": groups,
        "paths": paths,
        "components": {
            "schemas": schemas.take_definitions(true),
            "securitySchemes": Token::schemes(),
        },
        "x-variables": text.variables,
        "x-walkthroughs": text.walkthroughs,
    })
}

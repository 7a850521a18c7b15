//! The description of one operation, collected from the types in its handler's signature.

use axum::{
    Json,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, NoContent, Response},
};
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde_json::{Value, json};

pub struct Operation<'a> {
    schemas: &'a mut SchemaGenerator,
    parameters: Vec<Value>,
    json: Value,
}

impl<'a> Operation<'a> {
    pub(super) fn new(
        schemas: &'a mut SchemaGenerator,
        path: &str,
        id: &str,
        summary: &str,
        group: &str,
    ) -> Self {
        let mut operation = Self {
            schemas,
            parameters: Vec::new(),
            json: json!({"operationId": id, "summary": summary, "tags": [group]}),
        };
        for name in path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}')) {
            operation.parameter("path", name, true, json!({"type": "string"}));
        }
        operation
    }

    pub(super) fn finish(mut self) -> Value {
        self.json["parameters"] = self.parameters.into();
        self.json
    }

    pub fn parameter(&mut self, place: &str, name: &str, required: bool, mut schema: Value) {
        let mut parameter = json!({"in": place, "name": name, "required": required});
        if let Some(description) = schema.as_object_mut().and_then(|schema| schema.remove("description")) {
            parameter["description"] = description;
        }
        parameter["schema"] = schema;
        self.parameters.push(parameter);
    }

    /// Each field of `T` is an optional parameter.
    pub fn query<T: JsonSchema>(&mut self) {
        let fields = T::json_schema(self.schemas).to_value()["properties"].take();
        for (name, mut schema) in fields.as_object().cloned().unwrap_or_default() {
            // A query has no null: a parameter is there, or it is not.
            if let Some(types) = schema.get_mut("type").and_then(Value::as_array_mut) {
                types.retain(|name| name != "null");
            }
            if let Some([inner, _null]) = schema["anyOf"].as_array().map(Vec::as_slice) {
                schema = inner.clone();
            }
            if let Some(values) = schema.get_mut("enum").and_then(Value::as_array_mut) {
                values.retain(|value| !value.is_null());
            }
            self.parameter("query", &name, false, schema);
        }
    }

    pub fn body<T: JsonSchema>(&mut self) {
        let schema = self.schemas.subschema_for::<T>();
        self.json["requestBody"] =
            json!({"required": true, "content": {"application/json": {"schema": schema}}});
    }

    pub fn body_or_none<T: JsonSchema>(&mut self) {
        self.body::<T>();
        self.json["requestBody"]["required"] = false.into();
    }

    pub fn body_of_bytes(&mut self) {
        let schema = json!({"type": "string", "format": "binary"});
        self.json["requestBody"] = json!({"content": {"application/octet-stream": {"schema": schema}}});
    }

    pub fn responds<T: JsonSchema>(&mut self, status: StatusCode) {
        self.responds_with::<T>(status, "application/json");
    }

    pub fn responds_with<T: JsonSchema>(&mut self, status: StatusCode, media_type: &str) {
        let schema = self.schemas.subschema_for::<T>();
        self.response(status)["content"][media_type] = json!({"schema": schema});
    }

    /// For an API whose errors all have one shape.
    pub fn fails_with<T: JsonSchema>(&mut self, media_type: &str) {
        let content = json!({media_type: {"schema": self.schemas.subschema_for::<T>()}});
        for (range, description) in [("4XX", "The request is refused"), ("5XX", "The server failed")] {
            self.json["responses"][range] = json!({"description": description, "content": content});
        }
    }

    pub fn response(&mut self, status: StatusCode) -> &mut Value {
        let response = &mut self.json["responses"][status.as_str()];
        response["description"] = status.canonical_reason().into();
        response
    }
}

/// An extractor or a response that says what it adds to an operation.
pub trait Describe {
    fn describe(operation: &mut Operation);
}

impl<S> Describe for State<S> {
    fn describe(_: &mut Operation) {}
}

impl<T: JsonSchema> Describe for Json<T> {
    fn describe(operation: &mut Operation) {
        operation.responds::<T>(StatusCode::OK);
    }
}

/// A 201.
pub struct Created<T>(pub T);

impl<T: Serialize> IntoResponse for Created<T> {
    fn into_response(self) -> Response {
        (StatusCode::CREATED, Json(self.0)).into_response()
    }
}

impl<T: JsonSchema> Describe for Created<T> {
    fn describe(operation: &mut Operation) {
        operation.responds::<T>(StatusCode::CREATED);
    }
}

impl Describe for NoContent {
    fn describe(operation: &mut Operation) {
        operation.response(StatusCode::NO_CONTENT);
    }
}

impl<T: Describe, E: Describe> Describe for Result<T, E> {
    fn describe(operation: &mut Operation) {
        T::describe(operation);
        E::describe(operation);
    }
}

/// A handler whose arguments and result all describe themselves.
pub trait Signature<Args> {
    fn describe(operation: &mut Operation);
}

macro_rules! signatures {
    ($(($($arg:ident),*))*) => {$(
        impl<F, Fut, $($arg: Describe),*> Signature<($($arg,)*)> for F
        where
            F: FnOnce($($arg),*) -> Fut,
            Fut: Future<Output: Describe>,
        {
            fn describe(operation: &mut Operation) {
                $($arg::describe(operation);)*
                Fut::Output::describe(operation);
            }
        }
    )*};
}

signatures!(()(A)(A, B)(A, B, C)(A, B, C, D)(A, B, C, D, E));

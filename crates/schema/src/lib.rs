//! Checking a value against a JSON Schema, at a bounded cost whoever wrote either. It fetches nothing.
//!
//! A few hundred bytes of schema can stand for hours of work. So `shape` refuses a schema that multiplies itself,
//! `pattern` bounds and prices regular expressions, and a check spends `fuel` each time that it looks at the
//! `metered` value. The bound is still a good part of a second, so both steps belong on a blocking thread.

mod fuel;
mod metered;
mod pattern;
mod shape;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use jsonschema::{Retrieve, ValidationOptions, Validator};
use parking_lot::Mutex;
use serde_json::Value;

use crate::{
    fuel::Prices,
    metered::{Metered, MeteredValue},
    pattern::Patterns,
};

pub struct Schema {
    validator: Validator<Metered>,
    prices: Prices,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Refusal {
    /// `path` is a JSON Pointer into the value. `problem` quotes nothing of the value but its keys.
    Misfit { path: String, problem: String },
    /// Whether the value fits is not known.
    TooCostly,
}

impl Schema {
    /// The caller bounds the schema's size. The error says what is wrong with it.
    pub fn compile(schema: &Value) -> Result<Self, String> {
        Self::build(schema, jsonschema::options_for())
    }

    /// The same, and `format` is enforced in every draft.
    pub fn compile_with_formats(schema: &Value) -> Result<Self, String> {
        Self::build(schema, jsonschema::options_for().should_validate_formats(true))
    }

    fn build(
        schema: &Value,
        options: ValidationOptions<'_, Arc<dyn Retrieve>, Metered>,
    ) -> Result<Self, String> {
        let mut patterns = Patterns::default();
        let prices = shape::prices(schema, &mut patterns)?;
        let patterns = Mutex::new(patterns);
        let validator = options
            .with_pattern_options(pattern::for_names())
            .with_keyword("pattern", move |_, pattern, _| patterns.lock().keyword(pattern))
            .build(schema)
            .map_err(|error| error.to_string())?;
        Ok(Self { validator, prices })
    }

    pub fn check(&self, value: &Value) -> Result<(), Refusal> {
        let value = MeteredValue(value);
        if fuel::run(self.prices, || self.validator.is_valid(value)).ok_or(Refusal::TooCostly)? {
            return Ok(());
        }
        // Explaining can take more than deciding, since it keeps the error of every alternative.
        let explained = fuel::run(self.prices, || {
            let error = self.validator.validate(value).err()?;
            Some((error.instance_path().to_string(), error.masked().to_string()))
        });
        let (path, problem) =
            explained.flatten().unwrap_or_else(|| (String::new(), "value does not fit the schema".into()));
        Err(Refusal::Misfit { path, problem })
    }
}

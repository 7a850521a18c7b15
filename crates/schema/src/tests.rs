use serde_json::{Map, Value, json};

use super::*;

fn check(schema: Value, value: Value) -> Result<(), Refusal> {
    Schema::compile(&schema).unwrap().check(&value)
}

fn misfit_at(schema: Value, value: Value) -> String {
    match check(schema, value) {
        Err(Refusal::Misfit { path, .. }) => path,
        other => panic!("{other:?}"),
    }
}

/// A schema that applies `leaf` to its value 10 to the power of `levels` times.
fn multiplied(leaf: Value, levels: usize) -> Value {
    let level =
        |n: usize| (n.to_string(), json!({"allOf": vec![json!({"$ref": format!("#/$defs/{}", n + 1)}); 10]}));
    let defs: Map<_, _> = (0..levels).map(level).chain([(levels.to_string(), leaf)]).collect();
    json!({"$ref": "#/$defs/0", "$defs": defs})
}

#[test]
fn the_schemas_of_real_tools_take_large_values() {
    let email =
        r"^(?!\.)(?!.*\.\.)([A-Za-z0-9_'+\-\.]*)[A-Za-z0-9_+-]@([A-Za-z0-9][A-Za-z0-9\-]*\.)+[A-Za-z]{2,}$";
    let schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "properties": {
            "to": {"items": {"type": "string", "pattern": email}, "uniqueItems": true},
            "name": {"pattern": r"^\p{L}{1,64}$"},
            "body": {"pattern": r"^(?!\s*$).+"},
            "file": {"pattern": "^[A-Za-z0-9+/]*={0,2}$", "maxLength": 2_000_000},
            "rows": {"items": {"required": ["n"], "properties": {"n": {"enum": [1, 2]}}}},
            "parts": {"items": {"$ref": "#"}},
        },
        "patternProperties": {"^x-": {"type": "integer"}},
        "additionalProperties": false,
    });
    let to: Vec<_> = (0..100).map(|n| format!("person.{n}@example.com")).collect();
    let value = json!({
        "to": to, "name": "Zoë", "body": "word ".repeat(4000), "file": "QUJD".repeat(200_000),
        "rows": vec![json!({"n": 2}); 20_000], "parts": [{"parts": [{"x-a": 1}]}],
    });
    assert_eq!(check(schema.clone(), value), Ok(()));
    for (value, path) in [
        (json!({"to": ["a@example.com", "a..b@example.com"]}), "/to/1"),
        (json!({"to": ["a@example.com", "a@example.com"]}), "/to"),
        (json!({"name": "R2"}), "/name"),
        (json!({"parts": [{"rows": [{"n": 3}]}]}), "/parts/0/rows/0/n"),
        (json!({"x-a": "1"}), "/x-a"),
    ] {
        assert_eq!(misfit_at(schema.clone(), value), path);
    }
}

#[test]
fn the_longest_chain_of_references_fits_the_stack() {
    let link = |n: usize| (n.to_string(), json!({"items": {"$ref": format!("#/$defs/{}", n + 1)}}));
    let defs: Map<_, _> = (0..1600).map(link).chain([("1600".into(), json!({}))]).collect();
    let schema = json!({"$ref": "#/$defs/0", "$defs": defs});
    assert!(schema.to_string().len() > 60 << 10);
    assert_eq!(check(schema, json!([[[]]])), Ok(()));
}

#[test]
fn a_misfit_does_not_quote_the_value() {
    for schema in [json!({"pattern": "^a"}), json!({"maxLength": 1}), json!({"const": "b"})] {
        let refusal = format!("{:?}", check(schema, json!("secret")).unwrap_err());
        assert!(refusal.starts_with("Misfit") && !refusal.contains("secret"), "{refusal}");
    }
}

#[test]
fn a_check_stops_when_its_fuel_runs_out_and_the_next_starts_afresh() {
    let long = "b".repeat(60_000);
    let twice = json!({"allOf": [{"items": {"$ref": "#"}}, {"contains": {"$ref": "#"}}]});
    let mut wide = multiplied(json!(true), 3);
    wide["$defs"]["each"] = json!({"items": {"$ref": "#/$defs/0"}});
    wide["$ref"] = json!("#/$defs/each");
    for (schema, value) in [
        (json!({"not": {"pattern": "a[ab]{2000}c"}}), json!(long)),
        (json!({"allOf": vec![json!({"not": {"pattern": "a[ab]{200}c"}}); 10]}), json!(long)),
        (json!({"patternProperties": {"a[ab]{2000}c": false}}), json!({&long: 1})),
        (json!({"pattern": r"^(a|aa)*\1b$"}), json!("a".repeat(60))),
        (json!({"pattern": "^(?:(?=b*$).)*$"}), json!(long)),
        (json!({"allOf": vec![json!({"uniqueItems": true}); 2000]}), json!([long, 1])),
        (wide, json!(vec![0; 100_000])),
    ] {
        assert_eq!(check(schema.clone(), value), Err(Refusal::TooCostly), "{schema:.200}");
        assert_eq!(check(twice.clone(), json!([1])), Ok(()));
    }
}

#[test]
fn a_schema_that_multiplies_itself_is_refused() {
    let unevaluated =
        (0..20).fold(json!({}), |inner, _| json!({"allOf": [inner], "unevaluatedItems": false}));
    let letters: Vec<_> = (10..100).map(|n| json!({"pattern": format!(r"\p{{L}}{{{n}}}")})).collect();
    for (schema, problem) in [
        (multiplied(json!(true), 9), "schemas to one value"),
        (unevaluated, "more than 10000 schemas"),
        (json!({"anyOf": [{"$ref": "#"}]}), "from one to the next"),
        (json!({"pattern": "(a{1000}){1000}"}), "too large"),
        (json!({"patternProperties": {"(a{1000}){1000}": {}}}), "too large"),
        (json!({"anyOf": letters}), "too large"),
        (json!({"pattern": "("}), "regular expression"),
        (json!({"$ref": "other.json"}), "other.json"),
    ] {
        let error = Schema::compile(&schema).err().unwrap();
        assert!(error.contains(problem), "{error}");
    }
}

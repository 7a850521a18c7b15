//! A JSON value as the validator sees it: every look at it spends fuel.

use std::{borrow::Cow, iter, slice};

use jsonschema::{
    JsonType,
    json::{Array, Json, Node, NodeIdentity, Object, SerdeJson, unique},
};
use serde_json::{Map, Number, Value, map};

use crate::fuel::{self, spend};

const LOOK: usize = 4;
/// `multipleOf` may divide a float as a big integer.
const FLOAT: usize = 512;
/// Hashing, comparing or copying one value.
const VISIT: usize = 16;

pub struct Metered;

#[derive(Clone, Copy)]
pub struct MeteredValue<'a>(pub &'a Value);
pub struct MeteredObject<'a>(&'a Map<String, Value>);
pub struct MeteredArray<'a>(&'a [Value]);

impl Json for Metered {
    type Node<'a> = MeteredValue<'a>;
    type PreparedKey = String;
    type StringBuffer = ();

    const ACYCLIC: bool = true;

    fn prepare_key(key: &str) -> String {
        key.into()
    }

    fn with_string_node<T>((): &mut (), name: &str, check: impl FnOnce(MeteredValue<'_>) -> T) -> T {
        check(step(&name.into()))
    }
}

fn step(value: &Value) -> MeteredValue<'_> {
    spend(fuel::prices().step);
    MeteredValue(value)
}

fn member<'a>((name, value): (&'a String, &'a Value)) -> (&'a str, MeteredValue<'a>) {
    spend(fuel::prices().name_byte.saturating_mul(name.len() + 1));
    (name, step(value))
}

/// Pays for going through all of a value.
fn visit(value: &Value) {
    spend(VISIT + value.as_str().map_or(0, str::len));
    value.as_array().into_iter().flatten().for_each(visit);
    for (name, member) in value.as_object().into_iter().flatten() {
        spend(name.len());
        visit(member);
    }
}

impl<'a> MeteredValue<'a> {
    fn look(self) -> &'a Value {
        spend(LOOK);
        self.0
    }
}

impl<'a> Node<'a, Metered> for MeteredValue<'a> {
    type Object = MeteredObject<'a>;
    type Array = MeteredArray<'a>;
    type Number = &'a Number;

    fn as_object(&self) -> Option<MeteredObject<'a>> {
        self.look().as_object().map(MeteredObject)
    }

    fn as_array(&self) -> Option<MeteredArray<'a>> {
        self.look().as_array().map(|items| MeteredArray(items))
    }

    fn as_string(&self) -> Option<Cow<'a, str>> {
        self.look().as_str().inspect(|text| spend(text.len())).map(Cow::Borrowed)
    }

    fn as_number(&self) -> Option<&'a Number> {
        self.look().as_number().inspect(|number| spend(if number.is_f64() { FLOAT } else { VISIT }))
    }

    fn as_boolean(&self) -> Option<bool> {
        self.look().as_bool()
    }

    fn is_null(&self) -> bool {
        self.look().is_null()
    }

    fn is_number(&self) -> bool {
        self.look().is_number()
    }

    fn json_type(&self) -> JsonType {
        Node::<SerdeJson>::json_type(&self.look())
    }

    fn equals_value(&self, expected: &Value) -> bool {
        visit(expected);
        Node::<SerdeJson>::equals_value(&self.0, expected)
    }

    /// The validator takes the whole value for an error.
    fn to_value(&self) -> Cow<'a, Value> {
        spend(fuel::prices().error + self.0.as_str().map_or(0, str::len));
        Cow::Borrowed(self.0)
    }

    fn identity(&self) -> Option<NodeIdentity> {
        Node::<SerdeJson>::identity(&self.look())
    }
}

impl<'a> Object<'a, Metered> for MeteredObject<'a> {
    type Node = MeteredValue<'a>;
    type MemberName = &'a str;
    type MembersIter = iter::Map<map::Iter<'a>, fn((&'a String, &'a Value)) -> (&'a str, MeteredValue<'a>)>;

    fn len(&self) -> usize {
        self.0.len()
    }

    fn get(&self, name: &String) -> Option<MeteredValue<'a>> {
        spend(VISIT + name.len());
        self.0.get(name).map(step)
    }

    fn members(&self) -> Self::MembersIter {
        self.0.iter().map(member)
    }
}

impl<'a> Array<'a, Metered> for MeteredArray<'a> {
    type Node = MeteredValue<'a>;
    type ElementsIter = iter::Map<slice::Iter<'a, Value>, fn(&'a Value) -> MeteredValue<'a>>;

    fn len(&self) -> usize {
        self.0.len()
    }

    fn elements(&self) -> Self::ElementsIter {
        self.0.iter().map(step)
    }

    fn is_unique(&self) -> bool {
        self.0.iter().for_each(visit);
        unique::is_unique(self.0)
    }
}

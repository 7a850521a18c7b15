//! One listing: its fields, their validation, and its forms as text.

use std::collections::BTreeMap;

use liaison_blocks::{Block, Element, Inline, ListingRef, Paragraph, RichText, Version};
use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::Value;

use crate::{cards, values};

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Listing {
    #[serde(deserialize_with = "values::required")]
    pub(crate) id: String,
    #[serde(deserialize_with = "values::required")]
    pub(crate) title: String,
    #[serde(default, deserialize_with = "kind")]
    pub(crate) kind: Kind,
    #[serde(default, deserialize_with = "values::text")]
    pub(crate) category: Option<String>,
    #[serde(default, deserialize_with = "values::text")]
    pub(crate) description: Option<String>,
    #[serde(default, deserialize_with = "values::text")]
    pub(crate) price: Option<String>,
    #[serde(default, deserialize_with = "values::text")]
    pub(crate) street: Option<String>,
    #[serde(default, deserialize_with = "values::text")]
    pub(crate) suburb: Option<String>,
    #[serde(default, deserialize_with = "values::text")]
    pub(crate) district: Option<String>,
    #[serde(default, deserialize_with = "values::number")]
    pub(crate) latitude: Option<f64>,
    #[serde(default, deserialize_with = "values::number")]
    pub(crate) longitude: Option<f64>,
    #[serde(default, deserialize_with = "values::url")]
    pub(crate) url: Option<String>,
    #[serde(default, deserialize_with = "photos", skip_serializing)]
    pub(crate) photos: Vec<Photo>,
    #[serde(default, deserialize_with = "values::count")]
    pub(crate) bedrooms: Option<u32>,
    #[serde(default, deserialize_with = "values::number")]
    pub(crate) bathrooms: Option<f64>,
    #[serde(default, deserialize_with = "values::count")]
    pub(crate) parking: Option<u32>,
    #[serde(default, deserialize_with = "values::number")]
    pub(crate) floor_area_m2: Option<f64>,
    #[serde(default, deserialize_with = "values::number")]
    pub(crate) land_area_m2: Option<f64>,
    #[serde(default, deserialize_with = "values::text")]
    pub(crate) available_from: Option<String>,
    #[serde(default, deserialize_with = "values::text")]
    pub(crate) seller: Option<String>,
    #[serde(default, deserialize_with = "values::text")]
    pub(crate) condition: Option<String>,
    #[serde(default, deserialize_with = "values::text")]
    pub(crate) shipping: Option<String>,
    #[serde(default, deserialize_with = "values::text")]
    pub(crate) closes_at: Option<String>,
    #[serde(default, deserialize_with = "values::text")]
    pub(crate) updated_at: Option<String>,
    #[serde(default, deserialize_with = "values::attributes")]
    pub(crate) attributes: BTreeMap<String, Value>,
}

/// Picks the type of a listing's card.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    PropertyForSale,
    PropertyForRent,
    Vehicle,
    Marketplace,
    #[default]
    General,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Photo {
    #[serde(deserialize_with = "photo_url")]
    pub url: String,
    #[serde(default, deserialize_with = "values::count")]
    pub width: Option<u32>,
    #[serde(default, deserialize_with = "values::count")]
    pub height: Option<u32>,
    #[serde(default, deserialize_with = "values::text")]
    pub alt: Option<String>,
}

impl Listing {
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn title(&self) -> &str {
        &self.title
    }

    pub fn is_property(&self) -> bool {
        matches!(self.kind, Kind::PropertyForSale | Kind::PropertyForRent)
    }

    /// One line of Markdown with the title, id, place and price, all of which stay text.
    pub fn line(&self) -> String {
        let one_line = |data: &str| data.split_whitespace().collect::<Vec<_>>().join(" ");
        let id = format!("(listing {})", self.id);
        let rest = join([Some(&id), self.place().as_ref(), self.price.as_ref()]).unwrap_or_default();
        let inline = vec![
            Inline::Strong { children: vec![Inline::Text { raw: one_line(&self.title) }] },
            Inline::Text { raw: format!(" {}", one_line(&rest)) },
        ];
        Block::from(RichText::of(Element::Paragraph(Paragraph { version: Version::V1, inline })))
            .to_markdown()
    }

    /// The listing for a model: the keys that have a value, with a count in place of the photos.
    pub fn facts(&self) -> Value {
        let mut facts = serde_json::json!(self);
        if let Value::Object(facts) = &mut facts {
            facts.retain(|_, value| !value.is_null() && value.as_object().is_none_or(|map| !map.is_empty()));
            facts.insert("photo_count".into(), self.photos.len().into());
        }
        facts
    }

    /// Its card, then its first photos.
    pub fn blocks(&self) -> Vec<Block> {
        [cards::card(self).into()].into_iter().chain(cards::photos(self).map(Block::from)).collect()
    }

    pub(crate) fn place(&self) -> Option<String> {
        join([self.street.as_ref(), self.suburb.as_ref(), self.district.as_ref()])
    }

    pub(crate) fn coordinates(&self) -> Option<(f64, f64)> {
        self.latitude.zip(self.longitude)
    }

    /// The text by which a search finds it.
    pub(crate) fn words(&self) -> String {
        let kind = match self.kind {
            Kind::PropertyForSale => "property for sale",
            Kind::PropertyForRent => "property for rent",
            Kind::Vehicle => "vehicle for sale",
            Kind::Marketplace => "for sale",
            Kind::General => "",
        };
        let bedrooms = self.bedrooms.map(|count| format!("{count} bedrooms"));
        let texts =
            [&bedrooms, &self.category, &self.description, &self.place(), &self.seller, &self.condition];
        let mut words = vec![self.title.as_str(), kind];
        words.extend(texts.into_iter().filter_map(Option::as_deref));
        // `"Pool": true` is found by its name, `"Fuel": "Diesel"` by its value, and `"Pool": false` not at all.
        words.extend(self.attributes.iter().filter_map(|(name, value)| match value {
            Value::Bool(true) => Some(name.as_str()),
            other => other.as_str(),
        }));
        words.join(". ")
    }

    /// Checks the constraints that the field types do not.
    pub(crate) fn check(&self) -> Result<(), String> {
        if ListingRef::new(&self.id).check().is_err() {
            return Err("id: must be at most 128 characters, with no space, /, ? or #".into());
        }
        if self.latitude.is_some() != self.longitude.is_some() {
            return Err("latitude and longitude must be given together".into());
        }
        for (key, degrees, limit) in [("latitude", self.latitude, 90.0), ("longitude", self.longitude, 180.0)]
        {
            if let Some(degrees) = degrees.filter(|degrees| degrees.abs() > limit) {
                return Err(format!("{key}: {degrees} is not between -{limit} and {limit}"));
            }
        }
        let sizes = [
            ("bathrooms", self.bathrooms),
            ("floor_area_m2", self.floor_area_m2),
            ("land_area_m2", self.land_area_m2),
        ];
        match sizes.iter().find(|(_, size)| size.is_some_and(|size| size < 0.0)) {
            Some((key, _)) => Err(format!("{key}: must not be negative")),
            None => Ok(()),
        }
    }
}

/// The parts that there are, with commas between them.
pub(crate) fn join<const N: usize>(parts: [Option<&String>; N]) -> Option<String> {
    parts.into_iter().flatten().cloned().reduce(|all, part| format!("{all}, {part}"))
}

fn kind<'de, D: Deserializer<'de>>(json: D) -> Result<Kind, D::Error> {
    let Some(name) = values::text(json)? else { return Ok(Kind::default()) };
    Kind::deserialize(Value::from(name.to_lowercase().replace([' ', '-'], "_"))).map_err(Error::custom)
}

/// Each is a URL, or an object that has one.
fn photos<'de, D: Deserializer<'de>>(json: D) -> Result<Vec<Photo>, D::Error> {
    let photo = |(number, photo): (usize, Value)| {
        let photo = if photo.is_object() { photo } else { serde_json::json!({"url": photo}) };
        serde_path_to_error::deserialize(photo)
            .map_err(|error| Error::custom(format!("photo {number}: {error}")))
    };
    (1..).zip(Option::<Vec<Value>>::deserialize(json)?.unwrap_or_default()).map(photo).collect()
}

fn photo_url<'de, D: Deserializer<'de>>(json: D) -> Result<String, D::Error> {
    values::url(json)?.ok_or_else(|| Error::custom("must not be empty"))
}

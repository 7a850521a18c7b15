//! Builds the blocks for listings and search results.

use std::num::NonZeroU32;

use liaison_blocks::{
    Address, AddressParts, Agency, Block, Dealer, Field, GeographicLocation, IconAttribute, LinkAnnotation,
    ListingCard, ListingHead, ListingPhoto, ListingSummary, LocatedCard, LocatedListing,
    LocatedSearchResults, MarketplaceListing, PropertyPrice, RentalListing, SaleListing, Search,
    SearchMetadata, SearchQuery, SearchResults, TemplatedViewAddress, VehicleListing, VehiclePrice,
    Version::V1, ViewParameter,
};
use serde_json::Value;

use crate::{
    Found, Listing,
    listing::{Kind, join},
};

const PHOTOS_ON_CARD: usize = 20;
const PHOTO_BLOCKS: usize = 4;
/// For the cards that must show a price.
const NO_PRICE: &str = "No price given";

pub fn results(found: &Found<'_>, query: &str) -> Block {
    let tva = TemplatedViewAddress {
        view_name: "SearchResultsPage".into(),
        parameters: vec![ViewParameter::text("query", query)],
        ..Default::default()
    };
    let metadata = SearchMetadata {
        search_query: Some(SearchQuery { tva, label: query.into() }),
        total_count: Some(found.total as u64),
    };
    let search = Search { search_metadata: Some(metadata), ..Default::default() };
    let listings = found.listings.iter().copied();
    match listings.clone().map(|it| located(it).map(LocatedCard::LocatedListing)).collect::<Option<Vec<_>>>()
    {
        Some(items) if !items.is_empty() => LocatedSearchResults { version: V1, search, items }.into(),
        _ => SearchResults { version: V1, search, items: listings.map(card).collect() }.into(),
    }
}

pub fn card(it: &Listing) -> ListingCard {
    match it.kind {
        Kind::PropertyForSale => sale(it).into(),
        Kind::PropertyForRent => rental(it).into(),
        Kind::Vehicle => vehicle(it).into(),
        Kind::Marketplace => marketplace(it).into(),
        Kind::General => located(it).map_or_else(|| general(it).into(), ListingCard::from),
    }
}

/// The block must state a photo's size, so one of unknown size is only on the card.
pub fn photos(it: &Listing) -> impl Iterator<Item = ListingPhoto> {
    let sized = (0..).zip(&it.photos).filter_map(|(photo_index, photo)| {
        Some(ListingPhoto {
            version: V1,
            original_width: NonZeroU32::new(photo.width?)?,
            original_height: NonZeroU32::new(photo.height?)?,
            photo_id: format!("{}-{photo_index}", it.id),
            listing_id: it.id.clone(),
            photo_index,
            urls: [("FullSize".into(), photo.url.clone())].into(),
            alt: photo.alt.clone().unwrap_or_else(|| it.title.clone()),
        })
    });
    sized.take(PHOTO_BLOCKS)
}

fn sale(it: &Listing) -> SaleListing {
    let pin = |(latitude, longitude)| GeographicLocation { latitude, longitude, accuracy: None };
    SaleListing {
        listing: head(it),
        icon_attributes: attributes(it),
        price: price(it),
        address: address(it),
        geographic_location: it.coordinates().map(pin),
        property_type: it.category.clone(),
        main_photo: main_photo(it),
        photo_urls: images(it),
        agency: agency(it),
        ..Default::default()
    }
}

fn rental(it: &Listing) -> RentalListing {
    RentalListing {
        listing: head(it),
        images: images(it),
        icon_attributes: attributes(it),
        weekly_rent: price(it),
        available_from: it.available_from.clone(),
        address: address(it),
        property_type: it.category.clone(),
        agency: agency(it),
        ..Default::default()
    }
}

fn vehicle(it: &Listing) -> VehicleListing {
    let PropertyPrice { display_value, as_of } = price(it);
    VehicleListing {
        version: V1,
        listing: head(it),
        images: images(it),
        icon_attributes: it
            .place()
            .map(|place| attribute("location", place, None))
            .into_iter()
            .chain(attributes(it))
            .collect(),
        asking_price: VehiclePrice { display_value, price_note: None, as_of },
        dealer: it.seller.clone().map(|name| Dealer { name, ..Default::default() }),
        is_dealer: it.seller.is_some().then_some(true),
    }
}

fn marketplace(it: &Listing) -> MarketplaceListing {
    MarketplaceListing {
        version: V1,
        listing: head(it),
        images: images(it),
        region: it.place(),
        closes_at: it.closes_at.clone(),
        reserve_price: None,
        buy_now_price: it.price.clone(),
        is_buy_now: Some(it.price.is_some()),
        condition: it.condition.clone(),
        shipping: it.shipping.clone(),
    }
}

fn located(it: &Listing) -> Option<LocatedListing> {
    let (latitude, longitude) = it.coordinates().filter(|_| it.kind == Kind::General)?;
    Some(LocatedListing { version: V1, listing: head(it), latitude, longitude, images: images(it) })
}

fn general(it: &Listing) -> ListingSummary {
    let first = [
        Field::price("Price", it.price.as_deref()),
        Field::text("Place", it.place().as_deref()),
        Field::text("Category", it.category.as_deref()),
    ];
    let rest = attributes(it).into_iter().map(|attribute| Some(attribute.field()));
    ListingSummary::new(&head(it), &images(it), first.into_iter().chain(rest))
}

fn head(it: &Listing) -> ListingHead {
    let summary = join([it.place().as_ref(), it.price.as_ref()]);
    let tva = TemplatedViewAddress {
        view_name: "ListingDetailsPage".into(),
        uri: it.url.clone().unwrap_or_default(),
        parameters: vec![ViewParameter::text("listingId", &it.id)],
        annotation: Some(LinkAnnotation { title: it.title.clone(), summary, image_url: main_photo(it) }),
    };
    ListingHead { listing_id: it.id.clone(), title: Some(it.title.clone()), tva, is_on_watchlist: None }
}

fn main_photo(it: &Listing) -> Option<String> {
    it.photos.first().map(|photo| photo.url.clone())
}

fn images(it: &Listing) -> Vec<String> {
    it.photos.iter().take(PHOTOS_ON_CARD).map(|photo| photo.url.clone()).collect()
}

fn price(it: &Listing) -> PropertyPrice {
    let display_value = it.price.as_deref().unwrap_or(NO_PRICE).into();
    PropertyPrice { display_value, as_of: it.updated_at.clone().unwrap_or_default() }
}

fn address(it: &Listing) -> Address {
    let [street, suburb, district] =
        [&it.street, &it.suburb, &it.district].map(|part| part.clone().unwrap_or_default());
    Address {
        display_value: it.place().unwrap_or_default(),
        raw_value: AddressParts { street, suburb, district },
    }
}

fn agency(it: &Listing) -> Option<Agency> {
    it.seller.clone().map(|name| Agency { name, ..Default::default() })
}

fn attributes(it: &Listing) -> Vec<IconAttribute> {
    let sizes = [
        ("bedrooms", it.bedrooms.map(f64::from), ""),
        ("bathrooms", it.bathrooms, ""),
        ("parking", it.parking.map(f64::from), ""),
        ("floor_area", it.floor_area_m2, " m²"),
        ("land_area", it.land_area_m2, " m²"),
    ];
    let sizes = sizes
        .into_iter()
        .filter_map(|(key, size, unit)| Some(attribute(key, format!("{}{unit}", size?), size)));
    let others = it.attributes.iter().map(|(name, value)| {
        let display = match value {
            Value::String(text) => text.clone(),
            Value::Bool(yes) => if *yes { "yes" } else { "no" }.into(),
            number => number.to_string(),
        };
        attribute(name, display, value.as_f64())
    });
    sizes.chain(others).collect()
}

fn attribute(key: &str, display_value: String, raw_value: Option<f64>) -> IconAttribute {
    let icon = key.to_lowercase().replace(' ', "_");
    IconAttribute { key: key.into(), icon, display_value, raw_value, sort_value: raw_value }
}

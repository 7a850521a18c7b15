//! The registry of top-level block types. Each has a file here or in `listing`, and a line with its wire name.

mod ask;
mod choices;
mod citation;
mod crisis_resource;
mod image;
mod plain_text;
mod reasoning;
mod registry;
mod rich_text;
mod table;
mod user_file_ref;

use registry::registry;
pub(crate) use registry::{Attribution, Kind};

pub use self::{
    ask::*, choices::*, citation::*, crisis_resource::*, image::*, plain_text::*, reasoning::*, rich_text::*,
    table::*, user_file_ref::*,
};
use crate::listing::*;

// Large types are boxed, so that a long text's many small blocks stay small.
registry! {
    "plain_text" => PlainText(PlainText),
    "rich_text" => RichText(RichText),
    "table" => Table(Table),
    "reasoning" => Reasoning(Reasoning),
    "citation" => Citation(Box<Citation>),
    "ask" => Ask(Ask),
    "choices" => Choices(Choices),
    "crisis_resource" => CrisisResource(CrisisResource),
    "image_block" => Image(Image),
    "user_file_ref" => UserFileRef(UserFileRef),
    "listing_ref" => ListingRef(ListingRef),
    "listing_photo" => ListingPhoto(ListingPhoto),
    "listing_summary" => ListingSummary(Box<ListingSummary>),
    "listing_summary_with_coordinates" => LocatedListing(Box<LocatedListing>),
    "marketplace_listing_summary" => MarketplaceListing(Box<MarketplaceListing>),
    "motors_vehicle_listing_summary" => VehicleListing(Box<VehicleListing>),
    "property_resi_for_rent_listing_summary" => RentalListing(Box<RentalListing>),
    "property_resi_for_sale_listing_summary" => SaleListing(Box<SaleListing>),
    "search_results" => SearchResults(Box<SearchResults>),
    "search_results_with_coordinates" => LocatedSearchResults(Box<LocatedSearchResults>),
}

// Listings and search results, as cards. Photos are on other hosts, so they are linked and never loaded.

import { html } from "../ui/html.js";
import { Icon } from "../ui/icon.js";
import { ExternalLink } from "../ui/link.js";

/** Each type has some of these fields. @typedef {import("../liaison.js").Block} Listing */

/** @type {Record<string, string>} */
const ICONS = {
  property_resi_for_sale_listing_summary: "house",
  property_resi_for_rent_listing_summary: "key-round",
  motors_vehicle_listing_summary: "car",
  marketplace_listing_summary: "shopping-bag",
  listing_summary_with_coordinates: "map-pin",
  listing_summary: "tag",
};
export const LISTING_TYPES = Object.keys(ICONS);

/** @param {{block: Listing}} props */
export function ListingCard({ block: listing }) {
  const price = (listing.price ?? listing.weeklyRent ?? listing.askingPrice)?.displayValue ?? listing.buyNowPrice;
  const place =
    listing.address?.displayValue ??
    listing.region ??
    (listing.latitude != null && `${listing.latitude}, ${listing.longitude}`);
  /** @param {{key: string, displayValue: string}} it */
  const attribute = ({ key, displayValue }) =>
    /^\d+$/.test(displayValue) ? `${key.replaceAll("_", " ")}: ${displayValue}` : displayValue;
  /** @param {any} it */
  const field = (it) => `${it.name}: ${it.display ?? it.value}`;
  const facts = [
    ...(listing.iconAttributes ?? []).map(attribute),
    ...(listing.fields ?? []).map(field),
    listing.condition,
    listing.shipping,
  ];
  const seller = (listing.agency ?? listing.dealer)?.name;
  return html`
    <div class="listing" dir="auto">
      <span class="symbol"><${Icon} name=${ICONS[listing.type] ?? ICONS.listing_summary} /></span>
      <strong><${ExternalLink} href=${listing.tva?.uri}>${listing.title ?? `Listing ${listing.listingId}`}<//></strong>
      ${price && html`<span class="price">${price}</span>`}
      <span class="muted">${[place, seller].filter(Boolean).join(" · ")}</span>
      <ul class="facts">${facts.filter(Boolean).map((fact) => html`<li>${fact}</li>`)}</ul>
    </div>
  `;
}

/** @param {{block: {items?: Listing[]}}} props */
export function SearchResults({ block }) {
  return html`<div class="listings">${block.items?.map((item) => html`<${ListingCard} block=${item} />`)}</div>`;
}

/** @param {{url: string, label?: string | null}} props */
export function Picture({ url, label }) {
  const host = URL.parse(url)?.host;
  return html`
    <p class="picture">
      <${Icon} name="image" /> <${ExternalLink} href=${url}>${label || "Image"}<//>
      ${host && html`<span class="muted"> on ${host}</span>`}
    </p>
  `;
}

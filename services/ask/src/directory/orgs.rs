//! A tenant's own row, which holds the org's appearance.

use liaison_asks_api::Appearance;
use liaison_platform::{
    db::{Db, Tx},
    log,
};

use crate::{auth::Actor, context::Context, error::Result, media, store, tenant::Tenant};

/// Creates the tenant's row and feed if they are missing, and returns its appearance.
pub async fn ensure(tx: &mut Tx, tenant: &Tenant) -> Result<Appearance> {
    if let Some(appearance) = store::tenants::appearance(tx, tenant).await? {
        return Ok(appearance);
    }
    if store::tenants::insert(tx, tenant).await? {
        log::create(tx, &tenant.feed()).await?;
    }
    Ok(Appearance::default())
}

/// The same, and takes the lock that a new project needs.
pub async fn lock(tx: &mut Tx, tenant: &Tenant) -> Result<Appearance> {
    let appearance = ensure(tx, tenant).await?;
    store::tenants::lock(tx, tenant).await?;
    Ok(appearance)
}

pub async fn appearance(db: &Db, tenant: &Tenant) -> Result<Appearance> {
    match db.read(async |conn| store::tenants::appearance(conn, tenant).await).await? {
        Some(appearance) => Ok(appearance),
        None => Ok(Appearance::default()),
    }
}

pub async fn update(cx: &Context, actor: &Actor, new: Option<&Appearance>) -> Result<Appearance> {
    let tenant = &super::require_unbound_key(actor)?.tenant;
    media::check_icon(cx, actor, new).await?;
    let Some(new) = new else { return appearance(&cx.db, tenant).await };
    cx.db
        .write(async |tx| {
            ensure(tx, tenant).await?;
            store::tenants::set_appearance(tx, tenant, new).await?;
            media::gc::replace_icon(tx, tenant.name(), None, new).await
        })
        .await?;
    Ok(new.clone())
}

//! The loops that run commands which no request starts. Each may run on every replica at once.

mod checkpoints;
mod files;
mod purge;
mod requests;
mod search;
mod waits;

use std::convert::Infallible;

use crate::{Conversations, commands::expire::expire_lease, store::jobs::TURNS};

impl Conversations {
    pub async fn run_background(self) -> Infallible {
        tokio::select! {
            never = TURNS.run_expired(&self.db, self.config.lease / 3, |id| expire_lease(&self, id)) => never,
            never = requests::run(&self) => never,
            never = search::run(&self.db) => never,
            never = waits::run(&self) => never,
            never = checkpoints::run(&self) => never,
            never = checkpoints::prune(&self) => never,
            never = purge::run(&self) => never,
            never = files::sweep(&self) => never,
            never = files::hold_media(&self) => never,
        }
    }
}

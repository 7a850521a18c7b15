//! Tests of the rules, with no server and no database.

mod operations;
mod properties;
mod replacements;
mod replies;
mod turns;
mod world;

//! Layers the sources of settings: a flag wins over its variable, a variable over the file, and the file over the default.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{ArgMatches, Args, Command, FromArgMatches, builder::Resettable, parser::ValueSource};

use super::Settings;
use crate::store::Store;

/// The name that the Asks API's own documentation has for `LIAISON_HITL_CUTOVER`.
const CUTOVER_ALIAS: &str = "KABU_HITL_CUTOVER";

/// The flags with which any command finds the server's data.
#[derive(Args)]
pub struct StoreArgs {
    /// The folder for the SQLite database and uploads [default: ./liaison-data]
    #[arg(long, env = "LIAISON_DATA_DIR", value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
    /// A TOML file of settings
    #[arg(long, env = "LIAISON_CONFIG", value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// A PostgreSQL database, in place of SQLite
    #[arg(long, env = "LIAISON_DATABASE_URL", value_name = "URL", hide_env_values = true)]
    pub database_url: Option<String>,
}

/// The flags and variables of `Settings` that were given.
pub struct Overrides(ArgMatches);

impl Overrides {
    /// For commands that lack the flags of `serve`.
    pub fn from_environment() -> Result<Self, clap::Error> {
        Self::from_arg_matches(&settings_command().try_get_matches_from(["liaison"])?)
    }

    pub fn apply_to(&self, mut settings: Settings) -> Result<Settings> {
        settings.hitl_cutover = std::env::var(CUTOVER_ALIAS).ok().or(settings.hitl_cutover);
        settings.update_from_arg_matches(&self.0)?;
        Ok(settings)
    }
}

impl Args for Overrides {
    fn augment_args(command: Command) -> Command {
        Settings::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Settings::augment_args_for_update(command)
    }
}

impl FromArgMatches for Overrides {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = matches.clone();
        // A default must not replace a value from the file.
        for id in matches.ids().map(clap::Id::as_str) {
            if matches.value_source(id) == Some(ValueSource::DefaultValue) {
                given.try_clear_id(id).expect("the id is one of these matches");
            }
        }
        Ok(Self(given))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|given| *self = given)
    }
}

/// The defaults are those that `--help` shows.
impl Default for Settings {
    fn default() -> Self {
        let matches =
            settings_command().mut_args(|arg| arg.env(Resettable::Reset)).get_matches_from(["liaison"]);
        Self::from_arg_matches(&matches).expect("every setting is optional or has a default")
    }
}

fn settings_command() -> Command {
    Settings::augment_args(Command::new("liaison"))
}

impl StoreArgs {
    pub fn read_file(&self) -> Result<Settings> {
        let Some(path) = &self.config else { return Ok(Settings::default()) };
        let name = path.display();
        let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {name}"))?;
        // The parser's own report quotes the line, which may hold a password.
        let report = |key: String, error: &toml::de::Error| {
            let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
            let line = 1 + before.iter().filter(|byte| **byte == b'\n').count();
            anyhow::anyhow!("{name}, line {line}: {key}{}", error.message())
        };
        let document = toml::Deserializer::parse(&text).map_err(|error| report(String::new(), &error))?;
        serde_path_to_error::deserialize(document)
            .map_err(|error| report(format!("{}: ", error.path()), error.inner()))
    }

    pub fn locate(&self, file: &Settings) -> Result<Store> {
        let database_url = self.database_url.as_ref().or(file.database_url.as_ref());
        Store::new(
            self.data_dir.as_ref().or(file.data_dir.as_ref()),
            database_url.filter(|url| !url.is_empty()),
        )
    }

    /// For commands that need nothing else from the file.
    pub fn store(&self) -> Result<Store> {
        self.locate(&self.read_file()?)
    }

    /// For commands that would make no sense on a new, empty database.
    pub fn existing(&self) -> Result<Store> {
        let store = self.store()?;
        anyhow::ensure!(
            !store.is_absent(),
            "cannot find {}; give the server's --data-dir or --config",
            store.name()
        );
        Ok(store)
    }
}

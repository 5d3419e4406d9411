//! One target for each parser, and one for a store's own bytes.

mod commands;
mod import;
mod query;
mod settings;
mod snapshot;
mod store;
mod value;

pub use commands::Commands;
pub use import::Import;
pub use query::Queries;
pub use settings::SettingsText;
pub use snapshot::Snapshot;
pub use store::DamagedStore;
pub use value::{Json, Value};

fn texts<'a>(texts: impl IntoIterator<Item = &'a str>) -> Vec<Vec<u8>> {
    texts.into_iter().map(Vec::from).collect()
}

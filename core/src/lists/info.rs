//! What the index of lists says about each.

use super::version::Version;
use crate::Result;
use crate::os::clock;
use crate::volumes::Volume;
use bumpalo::Bump;
use serde::{Serialize, Serializer};

/// A description of one version of a list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ListInfo {
    /// The list's name.
    #[serde(serialize_with = "as_text")]
    pub name: Vec<u8>,
    /// How many records it has.
    pub records: u64,
    /// How many chunks hold them.
    pub chunks: u64,
    /// The most records in a chunk.
    pub chunk_size: u64,
    /// The memory it takes, with what edits have left behind.
    pub bytes: u64,
    /// The path of the id field.
    pub id: Option<String>,
    /// The only fields that queries may name.
    pub fields: Option<Vec<String>>,
    /// When it was created, in milliseconds since the Unix epoch.
    pub created_at_ms: u64,
    /// When it was last edited.
    pub modified_at_ms: u64,
    /// When it expires.
    pub expires_at_ms: Option<u64>,
}

fn as_text<S: Serializer>(name: &[u8], serializer: S) -> std::result::Result<S::Ok, S::Error> {
    serializer.serialize_str(&String::from_utf8_lossy(name))
}

impl ListInfo {
    pub(super) fn new(name: Vec<u8>, volume: &Volume) -> Result<Self> {
        let spill = Bump::new();
        let version = Version::open(volume, &spill)?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ok(Self {
            name,
            records: version.root.records.into(),
            chunks: version.root.chunk_count.into(),
            chunk_size: version.root.chunk_size.into(),
            bytes: volume.len(),
            id: version.id_path()?.map(|path| text(path.as_bytes())),
            fields: version.fields()?.map(|fields| fields.map(text).collect()),
            created_at_ms: version.root.created_at_ms,
            modified_at_ms: version.root.modified_at_ms,
            expires_at_ms: volume.info().expires_at_ms,
        })
    }

    /// The seconds until it expires.
    pub fn ttl(&self) -> Option<f64> {
        self.expires_at_ms.map(|time_ms| time_ms.saturating_sub(clock::now_ms()) as f64 / 1000.0)
    }
}

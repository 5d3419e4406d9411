//! One mapped store, as this process sees it.

use super::geometry::Extent;
use super::header::{self, Header, Preface};
use super::interest::Interest;
use super::members::Process;
use super::pool::PageEntry;
use super::projections::Projections;
use super::shortcuts::Shortcuts;
use super::{Checked, Damaged, Geometry, PAGE_SIZE, Shard};
use crate::os::fork::{Inherited, Presence, Unforked};
use crate::os::{MappedArray, Mapping, Shared, Word32, Word64, file};
use crate::{Error, ErrorKind, Result};
use rapidhash::v3::RapidSecrets;
use std::fs::File;
use std::sync::{Arc, Weak};

pub struct Region {
    header: MappedArray<Header>,
    shards: MappedArray<Shard>,
    processes: MappedArray<Process>,
    directories: MappedArray<Word32>,
    page_table: MappedArray<PageEntry>,
    free_bitmap: MappedArray<Word64>,
    free_summary: MappedArray<Word64>,
    mapping: Mapping,
    this: Weak<Self>,
    pub(super) presence: Presence,
    pub secrets: RapidSecrets,
    pub geometry: Geometry,
    pub file: Arc<File>,
    pub shortcuts: Shortcuts,
    pub projections: Projections,
    pub interest: Interest,
}

impl Inherited for Region {
    fn presence(&self) -> &Presence {
        &self.presence
    }

    fn before_fork(&self, unforked: &Unforked) {
        self.projections.make_private(unforked);
    }
}

impl Region {
    pub fn is_formatted(file: &File) -> bool {
        Preface::read(file).is_some()
    }

    pub fn format(file: &File, geometry: &Geometry) -> std::io::Result<()> {
        header::format(file, geometry)
    }

    /// Maps a formatted file. `label` names it in errors.
    pub fn map(file: Arc<File>, label: &str, unforked: &mut Unforked) -> Result<Arc<Self>> {
        let failed = |cause| Error::system(format_args!("map {label}"), cause);
        let preface = Preface::read(&file).ok_or_else(|| {
            let message = format!("{label} is not a Larder store; remove it or use another name");
            Error::new(ErrorKind::Damaged, message)
        })?;
        let geometry = preface.geometry(file.metadata().map_err(failed)?.len(), label)?;
        let mapping = Mapping::new(&file, geometry.size).map_err(failed)?;

        #[allow(unsafe_code)]
        fn array<T: Shared>(mapping: &Mapping, extent: Extent) -> Checked<MappedArray<T>> {
            // SAFETY: the tables are private fields beside their mapping, and only lent out.
            unsafe { mapping.array(extent.offset, extent.count) }.ok_or(Damaged)
        }
        let header: MappedArray<Header> = array(&mapping, Extent { offset: 0, count: 1 })?;
        let region = Self {
            this: Weak::new(),
            secrets: RapidSecrets::seed(header.first().seed.get()),
            header,
            shards: array(&mapping, geometry.shards)?,
            processes: array(&mapping, geometry.processes)?,
            directories: array(&mapping, geometry.directories)?,
            page_table: array(&mapping, geometry.page_table)?,
            free_bitmap: array(&mapping, geometry.free_bitmap)?,
            free_summary: array(&mapping, geometry.free_summary)?,
            mapping,
            presence: Presence::default(),
            geometry,
            file,
            shortcuts: Shortcuts::default(),
            projections: Projections::default(),
            interest: Interest::default(),
        };
        let region = Arc::new_cyclic(|this| {
            let mut region = region;
            region.mapping.fence_off(geometry.first_page as usize * PAGE_SIZE);
            region.this = this.clone();
            region
        });
        unforked.register(region.this.clone());
        Ok(region)
    }

    /// Keeps the mapping for a pin or a reservation that outlasts a call.
    pub fn share(&self) -> Arc<Self> {
        self.this.upgrade().expect("a region is only ever reached through its Arc")
    }

    /// Gives up a superseded store's memory. Calls still running on it find it empty.
    pub fn hollow(&self, unforked: &Unforked) {
        self.projections.drop_unused(unforked, |_| true);
        self.mapping.hollow();
        file::hollow(&self.file);
        self.presence.set(unforked, 0, None);
    }

    #[inline(always)]
    pub fn mapping(&self) -> &Mapping {
        &self.mapping
    }

    #[inline(always)]
    pub fn get<T: Shared>(&self, address: usize) -> Checked<&T> {
        self.mapping.get(address).ok_or(Damaged)
    }

    #[inline(always)]
    pub fn header(&self) -> &Header {
        self.header.first()
    }

    #[inline(always)]
    pub fn shards(&self) -> &[Shard] {
        &self.shards
    }

    /// The entry that names a shard's n-th index page.
    #[inline(always)]
    pub fn directory_entry(&self, shard: u32, page: usize) -> Checked<&Word32> {
        self.directories.get(shard as usize * self.geometry.directory_len + page).ok_or(Damaged)
    }

    #[inline(always)]
    pub(super) fn processes(&self) -> &[Process] {
        &self.processes
    }

    #[inline(always)]
    pub(super) fn page_table(&self) -> &[PageEntry] {
        &self.page_table
    }

    pub(super) fn free_bitmap(&self) -> &[Word64] {
        &self.free_bitmap
    }

    pub(super) fn free_summary(&self) -> &[Word64] {
        &self.free_summary
    }
}

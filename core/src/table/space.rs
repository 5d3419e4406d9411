//! The keyspaces that share the index.

/// Equal keys hash alike in every space, so one lock covers an entry and its lease.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Space {
    Cache = 0,
    /// Who is computing a key. The value starts with the holder's process id.
    Lease = 1,
    /// Which lease somebody is waiting for. The value starts with the waiter's process id.
    Wait = 2,
    /// The head of a volume, by its name.
    Volume = 3,
    /// Like `Lease`, for a volume's name.
    VolumeLease = 4,
    /// The image of an entry or of a list's chunk, for one ABI.
    Image = 5,
    /// A tag, whose stamp its entries record.
    Tag = 6,
    /// Stands for a missing entry that others depend on, until the key is written or deleted.
    Vacancy = 7,
    /// Like `Vacancy`, for a volume's name.
    VolumeVacancy = 8,
    /// A web session's data, by its id.
    Session = 9,
    /// Who has a session locked.
    SessionLease = 10,
    /// Who holds a named lock.
    Lock = 11,
}

/// Some of the spaces, one bit for each.
#[derive(Clone, Copy)]
pub struct Spaces(u16);

impl Spaces {
    /// Their items go when memory is full. All others are kept.
    pub const EVICTED: Self =
        Self::of(&[Space::Cache, Space::Image, Space::Tag, Space::Vacancy, Space::VolumeVacancy]);
    /// Their items last no longer than the process whose id starts their value.
    pub const LEASES: Self = Self::of(&[
        Space::Lease,
        Space::VolumeLease,
        Space::Wait,
        Space::SessionLease,
        Space::Lock,
    ]);
    /// Their items count against the share of sessions. Leases on sessions do not: there is at most
    /// one for each request, and a full store must still let users in.
    pub const RATIONED: Self = Self::of(&[Space::Session, Space::Lock]);

    const fn of(spaces: &[Space]) -> Self {
        match spaces {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u16 | Self::of(rest).0),
        }
    }

    #[inline(always)]
    pub(super) fn contains(self, space_number: usize) -> bool {
        self.0 >> space_number & 1 != 0
    }
}

//! Criteria combined, and applied to the rows of one segment.

use super::near::Near;
use super::test::Test;
use crate::Result;
use crate::lists::bits::Bits;
use crate::lists::cell::dates::Period;
use crate::lists::chunk::Segment;
use crate::lists::invalid;
use crate::lists::kernels::Isa;
use crate::lists::path::Path;
use std::sync::Arc;

const MAX_NESTING: u32 = 64;

#[derive(Clone, Debug)]
pub enum Filter {
    Test(Path, Test),
    Not(Arc<Filter>),
    Near(Near),
    /// All the filters of any one alternative.
    Any {
        alternatives: Vec<Vec<Arc<Filter>>>,
        nesting: u32,
        cost: u32,
    },
    TooDeep,
}

impl Filter {
    pub fn any(alternatives: Vec<Vec<Arc<Filter>>>) -> Self {
        let (mut nesting, mut cost) = (1, 0_u32);
        for filter in alternatives.iter().flatten() {
            cost = cost.saturating_add(filter.cost());
            nesting = nesting.max(match **filter {
                Self::Any { nesting, .. } => nesting + 1,
                Self::TooDeep => u32::MAX,
                _ => 1,
            });
        }
        if nesting > MAX_NESTING {
            Self::TooDeep
        } else {
            Self::Any { alternatives, nesting, cost }
        }
    }

    /// A rough price, by which the criteria that narrow the rows cheaply go first.
    pub fn cost(&self) -> u32 {
        match self {
            Self::Test(_, test) => test.cost(),
            Self::Not(filter) => filter.cost() + 2,
            Self::Near(_) => 10,
            Self::Any { cost, .. } => *cost,
            Self::TooDeep => 0,
        }
    }

    /// Visits the path of each criterion, and fails if the filter cannot be run.
    pub fn each_path(&self, visit: &mut impl FnMut(&Path) -> Result<()>) -> Result<()> {
        match self {
            Self::Test(path, _) => visit(path),
            Self::Not(filter) => filter.each_path(visit),
            Self::Near(near) => near.paths().into_iter().try_for_each(visit),
            Self::Any { alternatives, .. } => {
                alternatives.iter().flatten().try_for_each(|filter| filter.each_path(visit))
            }
            Self::TooDeep => {
                Err(invalid(format!("anyOf is nested more than {MAX_NESTING} deep; flatten it")))
            }
        }
    }

    /// One filter that does for both, if they are the two ends of a period.
    pub fn joined(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Test(path, Test::Dates(a, None)), Self::Test(same, Test::Dates(b, None)))
                if path == same =>
            {
                let period = Period { first: a.first.max(b.first), last: a.last.min(b.last) };
                Some(Self::Test(path.clone(), Test::Dates(period, None)))
            }
            _ => None,
        }
    }

    /// Whether it looks at this field, and at no other.
    pub fn is_only_about(&self, field: &Path) -> Result<bool> {
        let (mut same, mut others) = (false, false);
        self.each_path(&mut |path| {
            *if path == field { &mut same } else { &mut others } = true;
            Ok(())
        })?;
        Ok(same && !others)
    }

    /// Keeps the rows that pass.
    #[inline(always)]
    fn keep(&self, isa: Isa, segment: &Segment, rows: &mut Bits) -> Result<()> {
        match self {
            Self::Test(path, test) => test.keep(isa, path, segment.field(path, rows)?, rows),
            _ => self.keep_compound(segment, rows),
        }
    }

    #[inline(never)]
    fn keep_compound(&self, segment: &Segment, rows: &mut Bits) -> Result<()> {
        let mut passed = Bits::NONE;
        match self {
            Self::Not(filter) => {
                let mut failed = *rows;
                keep_all(std::slice::from_ref(filter), segment, &mut failed)?;
                passed = *rows - failed;
            }
            Self::Near(near) => passed = near.apply(segment, rows)?,
            Self::Any { alternatives, .. } => {
                for filters in alternatives {
                    let mut rest = *rows - passed;
                    keep_all(filters, segment, &mut rest)?;
                    passed |= rest;
                }
            }
            Self::Test(..) | Self::TooDeep => {}
        }
        *rows = passed;
        Ok(())
    }
}

/// Keeps the rows that pass every filter, and gives their number.
pub fn keep_all(filters: &[Arc<Filter>], segment: &Segment, rows: &mut Bits) -> Result<usize> {
    Isa::best().enable(
        #[inline(always)]
        |isa| {
            for (number, filter) in filters.iter().enumerate() {
                if number > 0 && rows.is_empty() {
                    break;
                }
                filter.keep(isa, segment, rows)?;
            }
            Ok(rows.len())
        },
    )
}

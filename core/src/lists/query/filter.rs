//! Criteria combined, and applied to the rows of one segment.

use super::near::Near;
use super::test::Test;
use crate::Result;
use crate::lists::bits::Bits;
use crate::lists::chunk::Segment;
use crate::lists::invalid;
use crate::lists::path::Path;
use std::sync::Arc;

const MAX_NESTING: u32 = 64;

#[derive(Clone, Debug)]
pub enum Filter {
    Test(Path, Test),
    Not(Box<Filter>),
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

    /// Whether it looks at this field, and at no other.
    pub fn is_only_about(&self, field: &Path) -> Result<bool> {
        let (mut same, mut others) = (false, false);
        self.each_path(&mut |path| {
            *if path == field { &mut same } else { &mut others } = true;
            Ok(())
        })?;
        Ok(same && !others)
    }

    /// Those of `rows` that pass.
    pub fn apply(&self, segment: &Segment, rows: &Bits) -> Result<Bits> {
        match self {
            Self::Test(path, test) => test.apply(path, &segment.field(path, rows)?, rows),
            Self::Not(filter) => Ok(*rows - filter.apply(segment, rows)?),
            Self::Near(near) => near.apply(segment, rows),
            Self::Any { alternatives, .. } => {
                let mut passed = Bits::NONE;
                for filters in alternatives {
                    passed |= apply_all(filters, segment, *rows - passed)?;
                }
                Ok(passed)
            }
            Self::TooDeep => Ok(Bits::NONE),
        }
    }
}

#[inline]
pub fn apply_all(filters: &[Arc<Filter>], segment: &Segment, mut rows: Bits) -> Result<Bits> {
    for filter in filters {
        if rows.is_empty() {
            break;
        }
        rows = filter.apply(segment, &rows)?;
    }
    Ok(rows)
}

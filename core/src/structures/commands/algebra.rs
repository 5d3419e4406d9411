//! Unions, intersections and differences, of sets and of sorted sets.

use super::{Arguments, Call, Options, one_of};
use crate::Result;
use crate::memory::Checked;
use crate::memory::heap::View;
use crate::structures::db::Old;
use crate::structures::errors::{ensure, ensure_syntax, refusal, syntax};
use crate::structures::members::{Member, new_set, new_sorted, sort_by_score};
use crate::structures::numbers::{at_least, integer, parse_float};
use crate::structures::record::{NEVER, Object};
use crate::structures::sorted::indexed_score;
use crate::structures::tree::{Entry, Tree};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Union,
    Intersection,
    Difference,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Members,
    Stored,
    Count,
}

struct Source {
    names: Tree,
    has_scores: bool,
    weight: f64,
}

struct Recipe {
    operation: Operation,
    sources: Vec<Source>,
    aggregate: fn(f64, f64) -> f64,
    limit: usize,
}

fn zero_for_nan(score: f64) -> f64 {
    if score.is_nan() { 0.0 } else { score }
}

fn sum(total: f64, score: f64) -> f64 {
    zero_for_nan(total + score)
}

impl Source {
    fn score(&self, view: &View, entry: Entry) -> Checked<f64> {
        Ok(self.weight * if self.has_scores { indexed_score(view, entry)? } else { 1.0 })
    }

    fn members(&self, view: &View) -> impl Iterator<Item = Checked<Member>> {
        self.names.entries(view).map(move |entry| {
            let entry = entry?;
            Ok(Member {
                hash: entry.key,
                name: entry.name,
                score: zero_for_nan(self.score(view, entry)?),
            })
        })
    }
}

impl Recipe {
    fn new(call: &Call, operation: Operation, keys: Arguments, takes_sorted: bool) -> Result<Self> {
        let source = |name| {
            let key = call.db.find(name)?;
            Ok(match key.object() {
                Some(Object::Sorted(sorted)) if takes_sorted => {
                    Source { names: sorted.index, has_scores: true, weight: 1.0 }
                }
                _ => Source { names: key.set()?, has_scores: false, weight: 1.0 },
            })
        };
        let sources = keys.iter().copied().map(source).collect::<Result<_>>()?;
        Ok(Self { operation, sources, aggregate: sum, limit: usize::MAX })
    }

    fn set_limit(&mut self, text: &[u8]) -> Result<()> {
        self.limit = Some(at_least(0, text, "LIMIT can't be negative")?)
            .filter(|&limit| limit > 0)
            .unwrap_or(usize::MAX);
        Ok(())
    }

    fn members(&mut self, view: &View) -> Checked<Vec<Member>> {
        if self.operation != Operation::Difference {
            self.sources.sort_by_key(|source| source.names.len());
        }
        if self.operation == Operation::Union {
            return self.union(view);
        }
        let mut members = Vec::new();
        'members: for member in self.sources[0].members(view) {
            let mut member = member?;
            let name = member.name.get(view)?;
            for other in &self.sources[1..] {
                match (self.operation, other.names.find_hashed(view, member.hash, &name)?.entry) {
                    (Operation::Intersection, Some(entry)) => {
                        member.score = (self.aggregate)(member.score, other.score(view, entry)?)
                    }
                    (Operation::Difference, None) => {}
                    _ => continue 'members,
                }
            }
            members.push(member);
            if members.len() == self.limit {
                break;
            }
        }
        Ok(members)
    }

    /// The sources are in order already, which the sort takes advantage of.
    fn union(&self, view: &View) -> Checked<Vec<Member>> {
        let mut members = Vec::new();
        for source in &self.sources {
            members.reserve(source.names.len());
            for member in source.members(view) {
                members.push(member?);
            }
        }
        members.sort_by(|a, b| a.compare_hashes(view, b));
        members.dedup_by(|later, kept| {
            let is_same = later.compare_hashes(view, kept).is_eq();
            if is_same {
                kept.score = (self.aggregate)(kept.score, later.score);
            }
            is_same
        });
        Ok(members)
    }

    fn deliver(
        mut self,
        call: &mut Call,
        outcome: Outcome,
        is_sorted: bool,
        with_scores: bool,
    ) -> Result<()> {
        let mut members = self.members(&call.db.heap)?;
        let count = members.len();
        if outcome == Outcome::Members {
            if is_sorted {
                sort_by_score(&call.db.heap, &mut members);
            }
            call.reply.push_array(count << usize::from(with_scores));
            for member in members {
                call.reply.push_stored(&call.db.heap, member.name)?;
                if with_scores {
                    call.reply.push_float(member.score + 0.0);
                }
            }
            return Ok(());
        }
        if outcome == Outcome::Stored {
            store(call, &mut members, is_sorted)?;
        }
        call.count(count)
    }
}

/// Replaces the key that the first argument names.
pub fn store(call: &mut Call, members: &mut [Member], is_sorted: bool) -> Result<()> {
    let object = if is_sorted {
        Object::Sorted(new_sorted(&mut call.db.heap, members)?)
    } else {
        Object::Set(new_set(&mut call.db.heap, members)?)
    };
    call.db.put(&call.key(0)?, object, NEVER, Old::Freed)
}

pub fn of_sets(call: &mut Call, operation: Operation, outcome: Outcome) -> Result<()> {
    let keys = &call.args[usize::from(outcome == Outcome::Stored)..];
    Recipe::new(call, operation, keys, false)?.deliver(call, outcome, false, false)
}

pub fn count_common(call: &mut Call) -> Result<()> {
    let count = at_least(1, call.args[0], "numkeys should be greater than 0")?;
    ensure(count < call.args.len(), "Number of keys can't be greater than number of args")?;
    let (keys, options) = call.args[1..].split_at(count);
    let (mut options, mut terms) =
        (Options(options), Recipe::new(call, Operation::Intersection, &[], false)?);
    while options.remain() {
        terms.set_limit(options.value("limit").ok_or_else(syntax)?)?;
    }
    let recipe =
        Recipe { limit: terms.limit, ..Recipe::new(call, Operation::Intersection, keys, false)? };
    recipe.deliver(call, Outcome::Count, false, false)
}

pub fn of_sorted_sets(call: &mut Call, operation: Operation, outcome: Outcome) -> Result<()> {
    let args = &call.args[usize::from(outcome == Outcome::Stored)..];
    let count = integer(args[0])?.max(0) as usize;
    if count == 0 {
        return Err(refusal(format_args!(
            "at least 1 input key is needed for '{}' command",
            call.name
        )));
    }
    ensure_syntax(count < args.len())?;
    let (mut recipe, mut options) =
        (Recipe::new(call, operation, &args[1..=count], true)?, Options(&args[count + 1..]));
    let (mut with_scores, combines) =
        (false, operation != Operation::Difference && outcome != Outcome::Count);
    while options.remain() {
        if combines && let Some(weights) = options.take("weights", count) {
            for (source, weight) in recipe.sources.iter_mut().zip(weights) {
                source.weight =
                    parse_float(weight).ok_or_else(|| refusal("weight value is not a float"))?;
            }
        } else if combines && let Some(name) = options.value("aggregate") {
            recipe.aggregate = [sum, f64::min, f64::max][one_of(name, &["sum", "min", "max"])?];
        } else if outcome == Outcome::Members && options.flag("withscores") {
            with_scores = true;
        } else {
            recipe.set_limit(
                options.value("limit").filter(|_| outcome == Outcome::Count).ok_or_else(syntax)?,
            )?;
        }
    }
    recipe.deliver(call, outcome, true, with_scores)
}

//! Deciding which maps get columns, and which columns.

use super::Shredder;
use crate::lists::cell::{Fields, tag, write_item};
use crate::lists::path::Path;
use rapidhash::RapidHashSet;

const MAX_COLUMNS: usize = 2048;
/// A map with more keys than this holds data, not fields, and stays in one cell.
const MAX_FIELDS: usize = 512;
/// So does a map in a place where keys keep changing, once they have made this many extra columns.
const SPARE_COLUMNS: usize = 64;

/// Where the values of maps with these keys go, when the maps are in one particular column.
pub(super) struct Plan {
    is_object: bool,
    keys: Box<[u8]>,
    /// The entry of their `SHAPE` cell.
    pub entry: u16,
    pub columns: std::ops::Range<usize>,
}

impl Shredder {
    #[inline(always)]
    pub(super) fn plan_of(&mut self, fields: Fields, column: usize) -> Option<usize> {
        let is_same = |&plan: &usize| {
            self.plans[plan].is_object == fields.is_object
                && *self.plans[plan].keys == *fields.bytes
                && self.plans[plan].columns.len() == fields.len
        };
        match self.nodes[column].last_plan.filter(is_same) {
            None => self.find_plan(fields, column),
            last => last,
        }
    }

    #[inline(never)]
    fn find_plan(&mut self, fields: Fields, column: usize) -> Option<usize> {
        if fields.len > MAX_FIELDS || fields.is_indexed() {
            return None;
        }
        self.cell.clear();
        self.cell.extend_from_slice(&(column as u16).to_ne_bytes());
        fields.append_to(&mut self.cell);
        let plan = match self.known_plans.get(&self.cell) {
            Some(&plan) => plan,
            None => {
                let (key, plan) = (self.cell.clone(), self.make_plan(fields, column));
                *self.known_plans.entry(key).or_insert(plan)
            }
        };
        self.nodes[column].last_plan = plan;
        plan
    }

    fn make_plan(&mut self, fields: Fields, parent: usize) -> Option<usize> {
        let hashes: Vec<u64> =
            fields.names().map(|name| Path::child(self.nodes[parent].hash, &name)).collect();
        let added = hashes.iter().filter(|hash| !self.by_hash.contains_key(hash)).count();
        let has_room = self.by_hash.len() + added <= MAX_COLUMNS
            && (added == 0
                || self.nodes[parent].children + added <= 2 * fields.len + SPARE_COLUMNS);
        // Two keys may read as the same path: `:a` and "a", or "a.b" and a "b" inside an "a".
        let is_ours =
            |hash| self.by_hash.get(hash).is_none_or(|&column| self.nodes[column].parent == parent);
        let are_distinct = hashes.iter().collect::<RapidHashSet<_>>().len() == fields.len;
        if !has_room || !are_distinct || !hashes.iter().all(is_ours) {
            return None;
        }
        self.nodes[parent].children += added;
        self.cell.clear();
        self.cell.push(tag::SHAPE);
        write_item(&mut self.cell, |out| fields.append_to(out));
        let first = self.plan_columns.len();
        for hash in hashes {
            let known = self.by_hash.get(&hash).copied();
            let column = known.unwrap_or_else(|| self.add_column(hash, parent)) as u16;
            self.plan_columns.push(column);
            self.cell.extend_from_slice(&column.to_le_bytes());
        }
        self.plans.push(Plan {
            is_object: fields.is_object,
            keys: fields.bytes.into(),
            entry: self.nodes[parent].builder.entry(&self.cell),
            columns: first..self.plan_columns.len(),
        });
        Some(self.plans.len() - 1)
    }
}

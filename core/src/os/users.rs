//! Users and groups, by name or number.

use nix::unistd::{Gid, Group, Uid, User};

pub const ROOT: u32 = 0;

pub fn effective_user() -> u32 {
    Uid::effective().as_raw()
}

pub fn user_id(name: &str) -> Option<u32> {
    let found = User::from_name(name).ok().flatten();
    found.map(|user| user.uid.as_raw()).or_else(|| name.parse().ok())
}

pub fn group_id(name: &str) -> Option<u32> {
    let found = Group::from_name(name).ok().flatten();
    found.map(|group| group.gid.as_raw()).or_else(|| name.parse().ok())
}

pub fn user_name(id: u32) -> String {
    let found = User::from_uid(Uid::from_raw(id)).ok().flatten();
    found.map_or_else(|| id.to_string(), |user| user.name)
}

pub fn group_name(id: u32) -> String {
    let found = Group::from_gid(Gid::from_raw(id)).ok().flatten();
    found.map_or_else(|| id.to_string(), |group| group.name)
}

#![doc = include_str!("../README.md")]

pub mod files;
mod lock;
pub mod process;
mod process_group;
pub mod socket;

pub use lock::Lock;
pub use process_group::ProcessGroup;

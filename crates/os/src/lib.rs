#![doc = include_str!("../README.md")]

mod atomic;
pub mod daemon;
pub mod files;
pub mod journal;
mod lock;
pub mod polled;
pub mod process;
mod process_group;
mod readable;
pub mod session;
pub mod socket;
pub mod stdio;

pub use lock::{FolderLock, Lock};
pub use process_group::ProcessGroup;

#![doc = include_str!("../README.md")]

pub mod files;
mod lock;
pub mod process;
pub mod socket;

pub use lock::Lock;

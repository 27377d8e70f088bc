//! The choice of backend, and each vendor against a mock of its API on loopback.

mod choice;
mod vendors;

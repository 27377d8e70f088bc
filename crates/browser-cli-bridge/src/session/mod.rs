//! What a caller can do with one session.

mod actions;
mod content;
mod handle;
mod navigation;
#[cfg(feature = "model")]
mod vision;

pub use self::actions::Scroll;
pub use self::handle::Session;
#[cfg(feature = "model")]
pub use self::vision::Vision;

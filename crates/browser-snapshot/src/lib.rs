#![doc = include_str!("../README.md")]

mod captions;
mod cells;
mod content;
mod controls;
mod diff;
mod line;
pub mod marks;
mod paging;
mod printer;
mod render;
mod search;
mod secrets;
mod text;
mod tree;

pub use content::Content;
pub use diff::{Changes, diff};
pub use line::{Line, join};
pub use paging::{paginate, tokens};
pub use printer::Printer;
pub use search::Found;
pub use secrets::Secrets;
pub use text::{excerpt, from_model, quote, refs_in};
pub use tree::{Element, Node, Tree};

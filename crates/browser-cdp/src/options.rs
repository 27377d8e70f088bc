//! The details of the commands that have several.

use hermes_redact::Secret;
use serde::{Deserialize, Serialize};

use crate::keys::Modifiers;
use crate::sites::{Hosts, exposed};
use crate::target::Target;

/// How the page is read. The default is all of it, for the caller to see.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reading {
    /// Whether the result is only searched. Refs then keep the meaning that the caller last saw.
    pub is_unseen: bool,
    /// Only this element.
    pub within: Option<Target>,
    /// Gives each link the state `url=ADDRESS`.
    pub urls: bool,
    /// Gives each element with a ref the state `box=X,Y,WIDTH,HEIGHT`, in the window.
    pub boxes: bool,
}

/// How an element's content is read.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Extraction {
    /// As what.
    pub shape: Shape,
    /// Gives what there is of content that is only partly rendered.
    pub force: bool,
}

/// What an element's content is read as.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Shape {
    /// Text, or a field's value.
    #[default]
    Text,
    /// A table or a list if it is one, and else as for `Text`.
    Data,
    /// Its markup.
    Html,
}

/// How to click. The default is once, with the left button.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Click {
    /// With which button.
    pub button: Button,
    /// Twice.
    pub double: bool,
    /// The keys that are held meanwhile.
    pub hold: Modifiers,
}

/// A button of the mouse.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Button {
    /// The main one.
    #[default]
    Left,
    /// The one for a context menu.
    Right,
    /// The wheel.
    Middle,
}

/// What to type, and how.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Typing {
    /// The text.
    #[serde(with = "exposed")]
    pub text: Secret,
    /// Hides the text from now on, as is done for a password.
    pub is_secret: bool,
    /// Refuses a field in a frame of any other host.
    pub hosts: Option<Hosts>,
    /// Types at the caret, and keeps the field's content.
    pub insert: bool,
    /// Sends a key for each character, however long the text.
    pub keys: bool,
    /// Presses Enter afterwards.
    pub submit: bool,
}

impl Typing {
    /// Replaces the field's content with `text`.
    pub fn new(text: &str) -> Self {
        let text = Secret::new(text);
        Self { text, is_secret: false, hosts: None, insert: false, keys: false, submit: false }
    }
}

/// How far to scroll, in pixels. Negative numbers go left and up.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Distance {
    /// Across.
    pub right: i32,
    /// Along.
    pub down: i32,
}

/// Something to do with a tab.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub enum TabChange {
    /// Makes the one with this id the active one.
    Switch(String),
    /// Opens one at this address, and makes it the active one.
    Open(String),
    /// Closes the one with this id.
    Close(String),
}

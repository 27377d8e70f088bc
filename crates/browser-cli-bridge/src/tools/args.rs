//! Reading a call's arguments, which nobody may have checked.

use hermes_tool_registry::Arguments;
use serde_json::Value;

use crate::Error;
use crate::error::Result;

pub(super) struct Args(pub(super) Arguments);

impl Args {
    fn get<'a, T>(
        &'a self,
        name: &str,
        kind: &str,
        read: impl Fn(&'a Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let given = self.0.get(name).filter(|value| !value.is_null());
        given
            .map(|value| {
                read(value).ok_or_else(|| Error::usage(format!("'{name}' must be {kind}")))
            })
            .transpose()
    }

    pub(super) fn text(&self, name: &str) -> Result<&str> {
        self.get(name, "text", Value::as_str)?
            .ok_or_else(|| Error::usage(format!("'{name}' is missing")))
    }

    /// Models fill in parameters that they do not need with blank text.
    pub(super) fn optional_text(&self, name: &str) -> Result<Option<&str>> {
        Ok(self.get(name, "text", Value::as_str)?.filter(|text| !text.trim().is_empty()))
    }

    pub(super) fn flag(&self, name: &str) -> Result<Option<bool>> {
        self.get(name, "true or false", Value::as_bool)
    }

    pub(super) fn is_set(&self, name: &str) -> Result<bool> {
        Ok(self.flag(name)? == Some(true))
    }

    pub(super) fn count(&self, name: &str) -> Result<Option<usize>> {
        self.get(name, "a whole number", |value| value.as_u64()?.try_into().ok())
    }

    pub(super) fn texts(&self, name: &str) -> Result<Vec<String>> {
        let read = |value: &Value| {
            let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            items.iter().map(|item| item.as_str().map(String::from)).collect()
        };
        Ok(self.get(name, "a list of texts", read)?.unwrap_or_default())
    }
}

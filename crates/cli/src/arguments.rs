//! A tool's arguments, from the words of a command line.

use std::io::Read;

use hermes_tool_registry::{Arguments, Schema, ToolError};
use serde_json::Value;

use crate::app::{App, usage};
use crate::text::{MAX_INPUT, into_text};

#[derive(Debug, clap::Args)]
pub(crate) struct ArgumentWords {
    /// key=value, key:=JSON, key@=FILE for its text, or key:@=FILE for its JSON
    #[arg(value_name = "ARG")]
    words: Vec<String>,
    /// All arguments as one JSON object; - reads it from stdin
    #[arg(long, value_name = "JSON")]
    args: Option<String>,
    /// Send the arguments without checking them
    #[arg(long)]
    pub(crate) no_check: bool,
}

/// Arguments that have been read, some of which still wait for a schema to give them a type.
pub(crate) struct Untyped {
    exact: Arguments,
    texts: Vec<(String, String)>,
}

impl ArgumentWords {
    /// Reads the words, files and stdin. Done before a server starts, so that a typo costs nothing.
    pub(crate) async fn read(&self, app: &App) -> Result<Untyped, ToolError> {
        let mut exact = match self.args.as_deref() {
            None => Arguments::new(),
            Some("-") => parse_object(&app.read_stdin().await?)?,
            Some(text) => parse_object(text)?,
        };
        let (mut texts, mut keys) = (Vec::new(), Vec::new());
        for (position, word) in self.words.iter().enumerate() {
            let (key, form) = Form::split(word).ok_or_else(|| {
                usage(format!("argument {} is not of the form key=value", position + 1)).with_hint(
                    "write key=value, key:=JSON or key@=FILE, or give a JSON object with --args",
                )
            })?;
            if keys.contains(&key) {
                return Err(usage(format!("the argument '{key}' is given twice"))
                    .with_hint(format!("for a list, write {key}:='[\"a\", \"b\"]'")));
            }
            keys.push(key);
            match form {
                Form::Text(text) => texts.push((key.to_owned(), text.to_owned())),
                Form::Json(json) => {
                    let value = serde_json::from_str(json).map_err(|error| {
                        usage(format!("the value of '{key}' is not JSON: {error}"))
                            .with_hint(format!("for plain text, write {key}=…"))
                    })?;
                    exact.insert(key.to_owned(), value);
                }
                Form::JsonFile(path) => {
                    let value =
                        serde_json::from_str(&read_file(app, path).await?).map_err(|error| {
                            usage(format!("'{path}' is not JSON: {error}"))
                                .with_hint(format!("for its text, write {key}@={path}"))
                        })?;
                    exact.insert(key.to_owned(), value);
                }
                Form::File(path) => {
                    drop(exact.insert(key.to_owned(), read_file(app, path).await?.into()))
                }
            }
        }
        Ok(Untyped { exact, texts })
    }
}

/// Reads arguments that are given only as words.
pub(crate) async fn read_words(app: &App, words: &[String]) -> Result<Untyped, ToolError> {
    ArgumentWords { words: words.to_vec(), args: None, no_check: false }.read(app).await
}

impl Untyped {
    pub(crate) fn typed_by(self, schema: &Schema) -> Arguments {
        self.convert(|key, text| schema.parse_argument(key, &text))
    }

    pub(crate) fn untyped(self) -> Arguments {
        self.convert(|_, text| text.into())
    }

    fn convert(mut self, value: impl Fn(&str, String) -> Value) -> Arguments {
        for (key, text) in self.texts {
            let value = value(&key, text);
            self.exact.insert(key, value);
        }
        self.exact
    }
}

#[derive(Debug, PartialEq)]
enum Form<'a> {
    Text(&'a str),
    Json(&'a str),
    File(&'a str),
    JsonFile(&'a str),
}

impl<'a> Form<'a> {
    fn split(word: &'a str) -> Option<(&'a str, Self)> {
        let (key, value) = word.split_once('=')?;
        let (key, form) = match (key.strip_suffix(':'), key.strip_suffix('@')) {
            (Some(key), _) => (key, Self::Json(value)),
            (_, Some(key)) if let Some(key) = key.strip_suffix(':') => (key, Self::JsonFile(value)),
            (_, Some(key)) => (key, Self::File(value)),
            _ => (key, Self::Text(value)),
        };
        (!key.is_empty() && !key.starts_with('{')).then_some((key, form))
    }
}

fn parse_object(text: &str) -> Result<Arguments, ToolError> {
    let problem = match serde_json::from_str(text) {
        Ok(Value::Object(arguments)) => return Ok(arguments),
        Ok(_) => "--args must be a JSON object".to_owned(),
        Err(error) => format!("--args is not JSON: {error}"),
    };
    Err(usage(problem).with_hint(r#"for example --args '{"path": "/tmp"}'"#))
}

pub(crate) async fn read_file(app: &App, path: &str) -> Result<String, ToolError> {
    if matches!(path, "-" | "/dev/stdin") {
        return app.read_stdin().await;
    }
    // On a thread, since the file may be a pipe that nobody writes to.
    let file = app.path(path);
    let reading = tokio::task::spawn_blocking(move || {
        let mut bytes = Vec::new();
        std::fs::File::open(file)?.take(MAX_INPUT as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
    });
    let bytes = app.unless_cancelled(reading).await?.unwrap_or_else(|crash| Err(crash.into()));
    bytes
        .map_err(|error| error.to_string())
        .and_then(into_text)
        .map_err(|cause| usage(format!("cannot read '{path}': {cause}")))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn only_the_first_equals_sign_decides(key in "[a-z_.]{1,8}", value in "[@:=/ a-z{\"]{0,12}") {
            for (sign, form) in [("=", Form::Text(&value)), (":=", Form::Json(&value)), ("@=", Form::File(&value)), (":@=", Form::JsonFile(&value))] {
                let word = format!("{key}{sign}{value}");
                prop_assert_eq!(Form::split(&word), Some((key.as_str(), form)));
            }
        }
    }
}

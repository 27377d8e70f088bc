//! Lists and file inputs.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use base64::Engine;
use regex::Regex;
use serde_json::{Value, json};

use super::target::{Target, catch};
use super::{Page, scripts};
use crate::driver::command;
use crate::error::Result;
use crate::snapshot::quote;
use crate::{Error, Outcome};

const SELECT: &str = "select in";
const UPLOAD: &str = "upload to";
/// For files that travel inside a script.
const MAX_SCRIPTED_BYTES: u64 = 20 << 20;

/// One `<option>`.
struct Choice {
    value: String,
    label: String,
    is_disabled: bool,
}

/// Reads the browser's own serialisation, in which every attribute is in double quotes.
fn choices(html: &str) -> Vec<Choice> {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r#"(?s)<option((?: [^ =>]+="[^"]*")*)>(.*?)</option>"#,
            r#" ([^ =]+)="([^"]*)""#,
            "<[^>]*>",
        ]
        .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let [option, attribute, tag] = &*PATTERNS;
    let unescape = |text: &str| {
        let entities =
            [("&quot;", "\""), ("&lt;", "<"), ("&gt;", ">"), ("&nbsp;", "\u{a0}"), ("&amp;", "&")];
        entities.iter().fold(text.to_owned(), |text, (entity, plain)| text.replace(entity, plain))
    };
    let choice = |found: regex::Captures<'_>| {
        let get = |name: &str| {
            attribute
                .captures_iter(&found[1])
                .find(|pair| &pair[1] == name)
                .map(|pair| unescape(&pair[2]))
        };
        let text = single_spaced(&unescape(&tag.replace_all(&found[2], "")));
        let label = get("label").map_or(text.clone(), |label| single_spaced(&label));
        Choice {
            value: get("value").unwrap_or(text),
            label,
            is_disabled: get("disabled").is_some(),
        }
    };
    option.captures_iter(html).map(choice).collect()
}

fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

impl Page<'_> {
    pub(crate) async fn select(&mut self, reference: u32, wanted: &[String]) -> Result<Outcome> {
        if wanted.is_empty() {
            return Err(Error::usage("name at least one option to select"));
        }
        let target = self.target(reference).await?;
        let choices = self.choices(&target, wanted.len()).await?;
        let find = |wanted: &String| {
            let label = single_spaced(wanted);
            // What the snapshot shows comes first.
            (choices.iter().position(|choice| choice.label == label))
                .or_else(|| choices.iter().position(|choice| choice.value == *wanted))
                .or_else(|| {
                    choices
                        .iter()
                        .position(|choice| choice.label.to_lowercase() == label.to_lowercase())
                })
                .ok_or_else(|| {
                    let labels: Vec<_> =
                        choices.iter().take(20).map(|choice| quote(&choice.label)).collect();
                    let hint = format!("its options include {}", labels.join(", "));
                    target
                        .refusal(SELECT, &format!("it has no option {}", quote(wanted)))
                        .with_hint(hint)
                })
        };
        let picked = wanted.iter().map(find).collect::<Result<Vec<_>>>()?;
        self.pick(&target, &choices, picked).await
    }

    /// Selects the option that `option` is, in the list that holds it.
    pub(super) async fn select_option(&mut self, option: Target) -> Result<Outcome> {
        let name = option.element().name.clone();
        let list = option.element().ancestors().find_map(|outer| outer.reference);
        let list = list.ok_or_else(|| option.refusal("click", "its list has no ref"))?;
        self.select(list, &[name]).await
    }

    /// agent-browser would report success on any element, and on a disabled one.
    async fn choices(&mut self, target: &Target, count: usize) -> Result<Vec<Choice>> {
        let selector = target.selector();
        let commands = [
            command(&["get", "html", &selector]),
            command(&["is", "enabled", &selector]),
            target.attribute("multiple"),
        ];
        let replies =
            self.ask(&commands).await.map_err(|failure| target.explain(SELECT, failure))?;
        let choices = choices(replies[0]["html"].as_str().unwrap_or_default());
        if choices.is_empty() || !matches!(target.element().role.as_str(), "combobox" | "listbox") {
            return Err(target.refusal(SELECT, "it is not a <select> with options").with_hint(
                "for a list that the page draws itself, click it, then click the option",
            ));
        }
        if replies[1]["enabled"] == false {
            return Err(target.refusal(SELECT, "it is disabled"));
        }
        if count > 1 && replies[2]["value"].is_null() {
            return Err(target.refusal(SELECT, "it takes only one option"));
        }
        Ok(choices)
    }

    async fn pick(
        &mut self,
        target: &Target,
        choices: &[Choice],
        positions: Vec<usize>,
    ) -> Result<Outcome> {
        let picked: Vec<_> = positions.iter().map(|&at| &choices[at]).collect();
        // The snapshot also knows of options that their group disables.
        let shows_as_disabled = |label: &str| {
            target
                .element()
                .descendants()
                .any(|inner| inner.name == label && inner.states.contains(&"disabled"))
        };
        if let Some(choice) =
            picked.iter().find(|choice| choice.is_disabled || shows_as_disabled(&choice.label))
        {
            return Err(
                target.refusal(SELECT, &format!("the option {} is disabled", quote(&choice.label)))
            );
        }
        // agent-browser takes every option whose value or label is the text given.
        let is_unique = |text: &&String| {
            choices.iter().filter(|other| other.value == **text || other.label == **text).count()
                == 1
        };
        let names = picked
            .iter()
            .map(|choice| [&choice.value, &choice.label].into_iter().find(is_unique).cloned());
        let action = match names.collect::<Option<Vec<_>>>() {
            Some(names) => vec![[command(&["select", &target.selector()]), names].concat()],
            None => {
                [&catch(target.reference)[..], &[scripts::call(scripts::SET_OPTIONS, positions)]]
                    .concat()
            }
        };
        self.act_on(target, SELECT, action).await
    }

    pub(crate) async fn upload(&mut self, reference: u32, files: &[PathBuf]) -> Result<Outcome> {
        if files.is_empty() {
            return Err(Error::usage("name at least one file to upload"));
        }
        let files = files
            .iter()
            .map(|path| readable(&self.settings.current_dir.join(path)))
            .collect::<Result<Vec<_>>>()?;
        let target = self.target(reference).await?;
        let mut commands =
            ["type", "multiple", "disabled"].map(|name| target.attribute(name)).to_vec();
        commands.extend(catch(reference));
        let replies =
            self.ask(&commands).await.map_err(|failure| target.explain(UPLOAD, failure))?;
        let is_file_input =
            replies[0]["value"].as_str().is_some_and(|kind| kind.eq_ignore_ascii_case("file"));
        // A remote browser cannot read our paths, and a hidden input has no ref.
        if !is_file_input || self.record.is_remote {
            let action = scripts::call(scripts::SET_FILES, contents(&files)?);
            return self.act_on(&target, UPLOAD, vec![action]).await;
        }
        if replies[2]["value"].is_string() {
            return Err(target.refusal(UPLOAD, "it is disabled"));
        }
        if files.len() > 1 && replies[1]["value"].is_null() {
            return Err(target.refusal(UPLOAD, "it takes only one file"));
        }
        let mut action = command(&["upload", &target.selector()]);
        action.extend(files.iter().map(|path| path.to_string_lossy().into_owned()));
        self.act_on(&target, UPLOAD, vec![action]).await
    }
}

/// The browser takes a path that leads nowhere, and sends an empty file.
fn readable(path: &Path) -> Result<PathBuf> {
    let unusable = |cause: &dyn std::fmt::Display| {
        Error::usage(format!("cannot upload {}: {cause}", path.display()))
    };
    if !path.metadata().map_err(|cause| unusable(&cause))?.is_file() {
        return Err(unusable(&"it is not a file"));
    }
    std::fs::File::open(path)
        .and_then(|_| std::path::absolute(path))
        .map_err(|cause| unusable(&cause))
}

fn contents(files: &[PathBuf]) -> Result<Value> {
    let size: u64 =
        files.iter().filter_map(|path| path.metadata().ok()).map(|found| found.len()).sum();
    if size > MAX_SCRIPTED_BYTES {
        return Err(Error::usage("a remote browser or a hidden file input takes at most 20 MB"));
    }
    let file = |path: &PathBuf| {
        let bytes = std::fs::read(path).map_err(|cause| Error::file("read", path, cause))?;
        Ok(json!({
            "name": path.file_name().unwrap_or_default().to_string_lossy(),
            "type": mime_guess::from_path(path).first_raw().unwrap_or_default(),
            "data": base64::engine::general_purpose::STANDARD.encode(bytes),
        }))
    };
    files.iter().map(file).collect()
}

//! Results in their two forms: lines for people, and fields for programs.

use hermes_browser_snapshot::quote;
use serde_json::{Value, json};

use crate::{ConsoleLog, Evaluated, Exchange, Image, Outcome, Screenshot, Tab, View, Vision};

pub(super) struct Report {
    pub(super) text: String,
    pub(super) fields: Value,
    pub(super) png: Option<Vec<u8>>,
    /// News that must not stand in `text`.
    pub(super) warnings: Vec<String>,
}

impl Report {
    fn new(text: String, fields: Value) -> Self {
        Self { text, fields: json!({"success": true}), png: None, warnings: Vec::new() }
            .with(fields)
    }

    pub(super) fn with(mut self, more: Value) -> Self {
        if let (Value::Object(fields), Value::Object(more)) = (&mut self.fields, more) {
            fields.extend(more);
        }
        self
    }

    /// What was done, and then where the page is.
    pub(super) fn action(done: &str, fields: Value, outcome: &Outcome) -> Self {
        let text = if done.is_empty() { outcome.to_string() } else { format!("{done}\n{outcome}") };
        Self::new(text, fields).with(json!(outcome))
    }

    /// Only `text`, for a pipe. What else there is to tell goes into warnings.
    pub(super) fn bare(text: String, fields: Value, outcome: &Outcome) -> Self {
        Self { warnings: news_of(outcome), ..Self::new(text, fields) }.with(json!(outcome))
    }

    pub(super) fn requests(exchanges: &[Exchange], forgotten: usize) -> Self {
        let first = (forgotten > 0).then(|| format!("-- {forgotten} older requests are left out"));
        let lines = first.into_iter().chain(exchanges.iter().flat_map(exchange_lines));
        let fields = json!({"requests": exchanges, "left_out": forgotten});
        Self::new(lines_or(lines, "-- there are no such requests"), fields)
    }

    pub(super) fn view(view: View) -> Self {
        let View { text, element_count, page, pages, matches, is_summary, outcome } = view;
        let lines = format!("{outcome}\n{text}");
        let mut fields =
            json!({"snapshot": text, "element_count": element_count, "page": page, "pages": pages});
        if let Some(count) = matches {
            fields["matches"] = count.into();
        }
        if is_summary {
            fields["summarized"] = true.into();
        }
        Self::new(lines, json!(outcome)).with(fields)
    }

    pub(super) fn picture(said: &str, picture: &Screenshot) -> Self {
        let legend = picture.annotations.iter().map(|found| {
            format!(
                "\n[{}] {} {} {}",
                found.number,
                found.role,
                quote(&found.name),
                found.reference
            )
        });
        let text = format!("{said}{}{}", picture.path.display(), legend.collect::<String>());
        let mut fields = json!({"screenshot_path": picture.path.to_string_lossy()});
        if !picture.annotations.is_empty() {
            fields["annotations"] = json!(picture.annotations);
        }
        Self::bare(text, fields, &picture.outcome)
    }

    pub(super) fn vision(vision: &Vision) -> Self {
        let (mut said, mut fields) = (String::new(), json!({}));
        for (field, start, text) in
            [("analysis", "", &vision.answer), ("note", "-- ", &vision.note)]
        {
            if let Some(text) = text {
                said += &format!("{start}{text}\n");
                fields[field] = text.as_str().into();
            }
        }
        Self::picture(&said, &vision.screenshot).with(fields)
    }

    pub(super) fn tabs(tabs: &[Tab]) -> Self {
        let line = |tab: &Tab| {
            format!(
                "{} {} {} {}",
                if tab.active { '*' } else { ' ' },
                tab.id,
                tab.url,
                quote(&tab.title)
            )
        };
        Self::new(lines_or(tabs.iter().map(line), "-- no tab is open"), json!({"tabs": tabs}))
    }

    pub(super) fn images(images: &[Image]) -> Self {
        let line = |image: &Image| {
            format!("{} {}x{} {}", image.src, image.width, image.height, quote(&image.alt))
        };
        let text = lines_or(images.iter().map(line), "-- the page has no images");
        Self::new(text, json!({"images": images, "count": images.len()}))
    }

    pub(super) fn evaluated(result: &Evaluated) -> Self {
        let outcome = &result.outcome;
        // Hermes Agent gives Python's names.
        let kind = match &result.value {
            None | Some(Value::Null) => "NoneType",
            Some(Value::String(_)) => "str",
            Some(Value::Bool(_)) => "bool",
            Some(Value::Number(number)) if number.is_f64() => "float",
            Some(Value::Number(_)) => "int",
            Some(Value::Array(_)) => "list",
            Some(Value::Object(_)) => "dict",
        };
        let text = match &result.value {
            None if outcome.dialog.is_some() => String::new(),
            None => "undefined".into(),
            Some(Value::String(text)) => text.clone(),
            Some(value) => value.to_string(),
        };
        let fields = json!({"result": result.value, "result_type": kind});
        // Scripts read the value from stdout, so it stands alone unless there is news.
        let has_news = result.navigated
            || outcome.dialog.is_some()
            || outcome.new_tab.is_some()
            || !(outcome.closed_dialogs.is_empty() && outcome.downloads.is_empty());
        match &outcome.notes[..] {
            _ if has_news => Self::action(&text, fields, outcome),
            [] => Self::new(text, fields),
            notes => Self { warnings: notes.into(), ..Self::new(text, fields) },
        }
    }

    pub(super) fn log(log: &ConsoleLog) -> Self {
        let is_earlier = |at: usize| at < log.earlier_errors;
        let errors = log.errors.iter().enumerate();
        let entries = (log
            .messages
            .iter()
            .map(|message| (&*message.level, &message.text, message.is_earlier)))
        .chain(errors.clone().map(|(at, error)| ("uncaught", error, is_earlier(at))));
        let lines = entries.map(|(level, text, is_earlier)| {
            let origin = if is_earlier { ", earlier page" } else { "" };
            format!("[{level}{origin}] {}", text.replace('\n', "\n    "))
        });
        let omitted = log.total_messages + log.total_errors - log.messages.len() - log.errors.len();
        let first = (omitted > 0).then(|| format!("-- {omitted} older entries are left out"));
        let messages = log.messages.iter().map(|m| {
            let source = if m.level == "network" { "network" } else { "console" };
            json!({"type": m.level, "text": m.text, "source": source, "earlier_page": m.is_earlier})
        });
        let errors = errors
            .map(|(at, error)| json!({"message": error, "source": "exception", "earlier_page": is_earlier(at)}));
        let fields = json!({
            "console_messages": messages.collect::<Value>(),
            "js_errors": errors.collect::<Value>(),
            "total_messages": log.total_messages,
            "total_errors": log.total_errors,
        });
        Self::new(lines_or(first.into_iter().chain(lines), "-- the console is empty"), fields)
    }
}

/// One line, and under it what was sent and received if that is known. A body is indented, so that
/// none of its lines passes for ours.
fn exchange_lines(exchange: &Exchange) -> Vec<String> {
    let Exchange { id, method, url, status, error, milliseconds, .. } = exchange;
    let result =
        status.iter().map(u16::to_string).chain(error.clone()).collect::<Vec<_>>().join(" ");
    let time = milliseconds.map_or("under way".into(), |time| format!("{time} ms"));
    let mut lines = vec![format!(
        "{id} {method} {} {url} {time}",
        if result.is_empty() { "-" } else { &result }
    )];
    for (title, payload) in [("request", &exchange.request), ("response", &exchange.response)] {
        let Some(payload) = payload else { continue };
        lines.push(format!("-- {title} headers"));
        lines.extend(
            payload
                .headers
                .iter()
                .map(|(name, value)| format!("  {name}: {}", value.replace('\n', ", "))),
        );
        if let Some(body) = payload.body.as_ref().filter(|body| !body.is_empty()) {
            lines.push(format!("-- {title} body"));
            lines.extend(body.lines().map(|line| format!("  {line}")));
        }
        lines.extend(payload.note.iter().map(|note| format!("-- {note}")));
    }
    lines
}

/// The lines of an outcome after its address.
fn news_of(outcome: &Outcome) -> Vec<String> {
    outcome.to_string().lines().skip(1).map(|line| line.trim_start_matches("-- ").into()).collect()
}

fn lines_or(lines: impl Iterator<Item = String>, if_none: &str) -> String {
    let text = lines.collect::<Vec<_>>().join("\n");
    if text.is_empty() { if_none.into() } else { text }
}

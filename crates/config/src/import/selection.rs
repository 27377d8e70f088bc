//! The part of another program's entry that restricts it. None of it may be lost on the way.

use super::fields::{Fields, Settings};
use super::switches::Restrictions;
use crate::node::{Node, same_key};
use crate::section::parse_flag;
use crate::server::{asks_for_approval, is_restricting};

pub(super) fn translate(fields: &mut Fields<'_>, outside: Restrictions) -> Settings {
    let mut all = outside;
    if all.is_off {
        fields.notes.push("it is switched off in that program, so it is disabled".into());
    }
    all.is_off |= fields.flag("disabled") == Some(true);
    all.is_off |= fields.flag("enabled") == Some(false);
    let trust = fields.take_as(&["trust"], Node::as_text);
    all.needs_approval |=
        trust.is_some_and(|word| word != "full" && parse_flag(word) != Some(true));
    all.needs_approval |=
        fields.text(&["default_tools_approval_mode"]).is_some_and(|mode| asks_for_approval(&mode));
    if fields
        .take_as(&["sandboxEnabled"], |flag| parse_flag(flag.as_text()?).filter(|on| !on))
        .is_some()
    {
        fields.take(&["sandbox"]);
    }
    let tools = filter(fields, &mut all);
    // All that is understood has been taken by now.
    for key in fields.take_keys(is_restricting) {
        fields.notes.push(format!("{key} cannot be honoured here, so it is disabled"));
        all.is_off = true;
    }
    let mut settings = vec![("tools", tools)];
    settings.extend(all.needs_approval.then(|| ("trust", Node::text("untrusted"))));
    settings.extend(all.is_off.then(|| ("enabled", Node::bare(false))));
    settings
}

/// Our `tools` section.
fn filter(fields: &mut Fields<'_>, all: &mut Restrictions) -> Node {
    let (mut allowed, mut helpers) = (std::mem::take(&mut all.include), Vec::new());
    if let Some(section) =
        fields.take_as(&["tools"], |tools| matches!(tools, Node::Map(_)).then_some(tools))
    {
        let mut inner = Fields::new(fields.source, section);
        allowed.extend(inner.list(&["include"]));
        all.exclude.extend(inner.list(&["exclude"]).unwrap_or_default());
        helpers = inner.verbatim("resources prompts");
        for (name, rule) in section.entries().iter().filter(|(name, _)| inner.peek(name).is_some())
        {
            single_tool(name, rule, all, &mut fields.notes);
        }
    }
    let lists = ["tools", "includeTools", "enabledTools"].map(|key| fields.list(&[key]));
    allowed.extend(lists.into_iter().flatten().filter(|names| names != &["*"]));
    let denied = ["excludeTools", "disabledTools"].map(|key| fields.list(&[key]));
    all.exclude.extend(denied.into_iter().flatten().flatten());

    let mut include = allowed.into_iter().reduce(|mut kept, other| {
        kept.retain(|name| other.contains(name));
        kept
    });
    if let Some(include) = &mut include {
        // Hermes Agent ignores `exclude` beside `include`, so what can be is taken out here.
        let is_glob = |name: &String| name.contains(['*', '?', '[']);
        include.retain(|name| !all.exclude.contains(name));
        if !include.iter().any(is_glob) {
            all.exclude.retain(is_glob);
        }
    }
    // To older releases of Hermes Agent an empty `include` means every tool, and `*` none.
    if include.as_ref().is_some_and(Vec::is_empty) || all.exclude.iter().any(|name| name == "*") {
        fields.notes.push("none of its tools is allowed, so it is disabled".into());
        all.is_off = true;
    }
    let list = |names: &[String]| Node::List(names.iter().map(Node::text).collect());
    let lists = [("include", list(&include.unwrap_or_default())), ("exclude", list(&all.exclude))];
    Node::section(lists.into_iter().chain(helpers).collect())
}

/// A switch under a tool's name, or Codex's section for one tool.
fn single_tool(name: &str, rule: &Node, all: &mut Restrictions, notes: &mut Vec<String>) {
    let is_on = match rule {
        Node::Map(_) => rule.get("enabled").map_or(Some(true), |flag| parse_flag(flag.as_text()?)),
        _ => rule.as_text().and_then(parse_flag),
    };
    match is_on {
        Some(true) => {}
        Some(false) => all.exclude.push(name.to_owned()),
        None => {
            notes.push(format!("tools.{name} cannot be honoured here, so it is disabled"));
            all.is_off = true;
        }
    }
    for (key, value) in rule.entries().iter().filter(|(key, _)| key != "enabled") {
        match same_key(key, "approval_mode") {
            true => all.needs_approval |= value.as_text().is_none_or(asks_for_approval),
            false => notes.push(format!("tools.{name}.{key} is not carried over")),
        }
    }
}

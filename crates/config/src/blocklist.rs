//! `security.website_blocklist`, and the files that it names.

use crate::error::Error;
use crate::file;
use crate::section::Section;

/// Public lists of hosts are larger than any configuration.
const MAX_MEBIBYTES: u64 = 64;

/// The hosts to refuse. A list that cannot be read whole is an error.
pub(crate) fn read(
    security: &Section<'_>,
    warnings: &mut Vec<String>,
) -> Result<Vec<String>, Error> {
    let known_problems = security.problems().len();
    let list = security.section("website_blocklist");
    let enabled = list.flag("enabled");
    if enabled == Some(false) {
        return Ok(Vec::new());
    }
    let (mut hosts, files) = (list.list("domains").unwrap_or_default(), list.paths("shared_files"));
    if let Some(problem) = security.problems().get(known_problems) {
        return Err(problem.clone());
    }
    warnings.extend(list.misspelt_keys("enabled domains shared_files"));
    if enabled.is_none() {
        if !hosts.is_empty() || !files.is_empty() {
            warnings.push("security.website_blocklist lists hosts, but blocks none until it has `enabled: true`".into());
        }
        return Ok(Vec::new());
    }
    for path in files {
        let text = file::read_value_within(&path, MAX_MEBIBYTES)?;
        let text = text.ok_or_else(|| file::missing(&path))?;
        hosts.extend(text.lines().flat_map(hosts_on).map(String::from));
    }
    Ok(hosts)
}

/// The hosts on one line of a blocklist, which may be that of a hosts file.
fn hosts_on(line: &str) -> Vec<&str> {
    let content = line.split('#').next().unwrap_or_default();
    let words = content.split(|c: char| c.is_whitespace() || ",;\"'".contains(c));
    match &words.filter(|word| !word.is_empty() && *word != "-").collect::<Vec<_>>()[..] {
        ["0.0.0.0" | "127.0.0.1" | "::" | "::1", names @ ..] if !names.is_empty() => names.into(),
        words => words.into(),
    }
}

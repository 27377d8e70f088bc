//! Everyday words that people use for the same thing.

use std::sync::LazyLock;

use super::words::terms;

/// One group a line. A word may stand in several.
const GROUPS: &str = "
    folder directory dir
    download fetch retrieve
    get fetch retrieve read load
    read view show display open
    list show enumerate
    search find lookup locate query
    create make add new
    write save store
    remember memorize memory store
    edit modify change update patch
    delete remove erase forget drop
    move rename
    copy duplicate clone
    run execute
    start launch
    stop kill terminate cancel
    send post
    email mail
    message chat
    image picture photo screenshot
    url link address
    web website webpage internet online url
    database db sql
    row record
    schema structure column
    repository repo
    diff difference compare
    history log
    issue ticket bug
    info information detail metadata
    time clock date
    timezone zone
    convert translate transform
    sum add total
    calendar event meeting
    task todo
    user person account
    relation relationship connection link
    config configuration setting
    env environment
    doc document documentation
    multiple several many batch
";

static STEMS: LazyLock<Vec<Vec<String>>> = LazyLock::new(|| GROUPS.lines().map(terms).collect());

pub(super) fn of(term: &str) -> Vec<&'static str> {
    let groups = STEMS.iter().filter(|group| group.iter().any(|own| own == term));
    groups.flatten().map(String::as_str).collect()
}

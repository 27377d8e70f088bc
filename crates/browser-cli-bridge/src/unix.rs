//! Everything that only Unix has: permissions, process groups and signals.

use std::fs::{DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::process::{Pid, Signal};

const RUNTIME_PREFIX: &str = "hermes-tools-browser-";

pub(crate) fn create_private_dir(path: &Path) -> io::Result<()> {
    // Looking first is cheaper: even a `mkdir` that fails waits for a busy disk.
    if path.is_dir() {
        return Ok(());
    }
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// A new folder for sockets. It is in `/tmp` whatever `TMPDIR` says: a socket's path must be short.
pub(crate) fn create_runtime_dir() -> io::Result<PathBuf> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(RUNTIME_PREFIX).rand_bytes(8).permissions(Permissions::from_mode(0o700));
    Ok(builder.tempdir_in("/tmp")?.keep())
}

/// After a restart of the machine, anybody may have made a folder of that name.
pub(crate) fn is_our_runtime_dir(path: &Path) -> bool {
    let is_ours = |found: std::fs::Metadata| {
        found.is_dir() && found.uid() == rustix::process::geteuid().as_raw()
    };
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(RUNTIME_PREFIX))
        && path.symlink_metadata().is_ok_and(is_ours)
}

pub(crate) fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.is_file() && found.mode() & 0o111 != 0)
}

pub(crate) fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    std::fs::set_permissions(path, Permissions::from_mode(mode))
}

/// Whether `file` is still the one at `path`, and has not been removed or replaced.
pub(crate) fn is_at(file: &std::fs::File, path: &Path) -> bool {
    matches!((file.metadata(), path.metadata()), (Ok(a), Ok(b)) if a.ino() == b.ino())
}

/// Keeps the terminal's Ctrl-C from the child, so that we decide what becomes of it.
pub(crate) fn detach(command: &mut tokio::process::Command) {
    command.process_group(0);
}

fn pid(id: u32) -> Option<Pid> {
    Pid::from_raw(i32::try_from(id).ok().filter(|id| *id > 1)?)
}

pub(crate) fn is_running(id: u32) -> bool {
    let is_zombie = || {
        let stat = std::fs::read_to_string(format!("/proc/{id}/stat")).unwrap_or_default();
        stat.rsplit_once(") ").is_some_and(|(_, fields)| fields.starts_with('Z'))
    };
    pid(id).is_some_and(|pid| rustix::process::test_kill_process(pid).is_ok()) && !is_zombie()
}

/// The processes that have an argument or a variable that starts with one of `marks`.
pub(crate) fn find_processes(marks: &[String]) -> Vec<u32> {
    let is_marked = |description: &[u8]| {
        let description = String::from_utf8_lossy(description).replace('\0', " ");
        marks.iter().any(|mark| description.contains(&format!(" {mark}")))
    };
    if cfg!(target_os = "linux") {
        let read =
            |id: u32, part: &str| std::fs::read(format!("/proc/{id}/{part}")).unwrap_or_default();
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        return ids
            .filter(|&id| is_marked(&[read(id, "cmdline"), read(id, "environ")].concat()))
            .collect();
    }
    let listing =
        std::process::Command::new("/bin/ps").args(["-xwwE", "-o", "pid=,command="]).output();
    let listing = listing.map(|output| output.stdout).unwrap_or_default();
    let lines = listing.split(|&byte| byte == b'\n').filter(|line| is_marked(line));
    lines
        .filter_map(|line| String::from_utf8_lossy(line).split_whitespace().next()?.parse().ok())
        .collect()
}

/// Kills the process, and the group that it leads, as Chromium does.
pub(crate) fn kill(id: u32) {
    if let Some(pid) = pid(id) {
        // Each fails only if there is nothing to kill.
        let _ = rustix::process::kill_process_group(pid, Signal::KILL);
        let _ = rustix::process::kill_process(pid, Signal::KILL);
    }
}

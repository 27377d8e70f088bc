//! Starting, finding and ending processes.

use std::path::Path;

use rustix::process::{Pid, Signal};
use tokio::process::Command;

/// Runs its arguments with our pipes as descriptors 3 and 4. It outlasts INT and TERM, so that it is still
/// there to remove the folder `$0` and to end whatever is left of its process group.
const PIPED: &str = r#"trap : INT TERM; "$@" 3<&0 4>&1 </dev/null >/dev/null
rm -rf -- "$0" || { sleep 1; rm -rf -- "$0"; }; kill -s KILL 0"#;

/// A command whose stdin and stdout reach `program` as descriptors 3 and 4. When `program` ends,
/// `scratch` is removed and its children are ended, also if this process has been killed by then.
pub fn piped_command(program: &Path, scratch: &Path) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", PIPED]).arg(scratch).arg(program);
    detach(&mut command);
    command
}

/// Gives the child a process group of its own, which the terminal's Ctrl-C does not reach.
pub fn detach(command: &mut Command) {
    command.process_group(0);
}

/// Whether this process runs as the superuser.
pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

fn pid(id: u32) -> Option<Pid> {
    Pid::from_raw(i32::try_from(id).ok().filter(|id| *id > 1)?)
}

/// Whether the process exists and is no zombie.
pub fn is_running(id: u32) -> bool {
    let is_zombie = || {
        let stat = std::fs::read_to_string(format!("/proc/{id}/stat")).unwrap_or_default();
        stat.rsplit_once(") ").is_some_and(|(_, fields)| fields.starts_with('Z'))
    };
    id == std::process::id()
        || pid(id).is_some_and(|pid| rustix::process::test_kill_process(pid).is_ok())
            && !is_zombie()
}

/// The processes that have an argument or a variable that starts with one of `marks`.
pub fn find(marks: &[String]) -> Vec<u32> {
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

/// Asks the process to end in order, as Ctrl-C does.
pub fn interrupt(id: u32) {
    if let Some(pid) = pid(id) {
        let _ = rustix::process::kill_process(pid, Signal::INT);
    }
}

/// Kills the process, and the group that it leads.
pub fn kill(id: u32) {
    if let Some(pid) = pid(id) {
        // Each fails only if there is nothing to kill.
        let _ = rustix::process::kill_process_group(pid, Signal::KILL);
        let _ = rustix::process::kill_process(pid, Signal::KILL);
    }
}

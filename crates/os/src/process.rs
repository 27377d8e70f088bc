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
    let is_zombie = |pid| {
        if !cfg!(target_os = "linux") {
            // On macOS a zombie still takes signals, but has no group any more.
            return rustix::process::getpgid(Some(pid)).is_err();
        }
        let stat = std::fs::read_to_string(format!("/proc/{id}/stat")).unwrap_or_default();
        stat.rsplit_once(") ").is_some_and(|(_, fields)| fields.starts_with('Z'))
    };
    id == std::process::id()
        || pid(id)
            .is_some_and(|pid| rustix::process::test_kill_process(pid).is_ok() && !is_zombie(pid))
}

/// The processes that have an argument or a variable that starts with one of `marks`. A mark that
/// ends with a space matches only the whole of one.
pub fn find(marks: &[String]) -> Vec<u32> {
    marked(if cfg!(target_os = "linux") { list_with_proc() } else { list_with_ps() }, marks)
}

/// Each process's id, and its arguments and variables with a space after each.
type Listing = Vec<(u32, String)>;

fn marked(listing: Listing, marks: &[String]) -> Vec<u32> {
    let is_marked = |words: &str| marks.iter().any(|mark| words.contains(&format!(" {mark}")));
    listing.into_iter().filter(|(_, words)| is_marked(words)).map(|(id, _)| id).collect()
}

fn list_with_proc() -> Listing {
    let describe = |id: u32| {
        let read = |part| std::fs::read(format!("/proc/{id}/{part}")).unwrap_or_default();
        (id, String::from_utf8_lossy(&["cmdline", "environ"].map(read).concat()).replace('\0', " "))
    };
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).map(describe).collect()
}

fn list_with_ps() -> Listing {
    let (with_variables, locale) =
        if cfg!(target_os = "macos") { ("-xwwE", "en_US.UTF-8") } else { ("xwwe", "C.UTF-8") };
    let mut ps = std::process::Command::new("/bin/ps");
    // In another locale it would escape the letters of a path that are not ASCII.
    ps.args([with_variables, "-o", "pid=", "-o", "command="]).env("LC_ALL", locale);
    let printed = ps.output().map(|output| output.stdout).unwrap_or_default();
    let describe = |line: &str| {
        let (id, words) = line.trim_start().split_once(' ')?;
        Some((id.parse().ok()?, format!("{words} ")))
    };
    String::from_utf8_lossy(&printed).lines().filter_map(describe).collect()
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

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::process::{Child, Command, Stdio};

    use rustix::process::{WaitId, WaitIdOptions, waitid};

    use super::*;

    /// A shell that has started, and ends when its stdin is closed.
    fn waiting_shell(argument: &str, variable: &str) -> Child {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", "echo; read -r _", argument]).env_clear().env("MARK", variable);
        let mut shell = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        shell.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        shell
    }

    #[test]
    fn a_process_is_found_by_an_argument_or_its_last_variable_also_without_proc() {
        let folder = format!("/Zoë's files/{}", std::process::id());
        let mut shell = waiting_shell(&format!("--in={folder}"), &folder);
        for mark in [format!("--in={folder} "), format!("MARK={folder} ")] {
            let marks = [mark];
            assert_eq!(find(&marks), [shell.id()]);
            assert_eq!(marked(list_with_ps(), &marks), [shell.id()]);
        }
        assert!(find(&[format!("--in={folder}0")]).is_empty());
        shell.wait().unwrap();
    }

    #[test]
    fn a_zombie_is_not_running() {
        let mut shell = waiting_shell("", "");
        assert!(is_running(shell.id()));
        drop(shell.stdin.take());
        let without_reaping = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        waitid(WaitId::Pid(Pid::from_child(&shell)), without_reaping).unwrap();
        assert!(!is_running(shell.id()));
        shell.wait().unwrap();
    }
}

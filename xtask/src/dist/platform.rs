//! Which systems a binary runs on, as read from the binary itself.

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::setup;
use crate::shell::{Checked, command, is_on_path};

/// Also the oldest that Rust supports.
pub(super) const OLDEST_GLIBC: Version = Version(2, 17);

/// A manylinux wheel may count on these.
const SYSTEM_LIBRARIES: [&str; 8] = [
    "ld-linux",
    "libc.so.6",
    "libdl.so.2",
    "libgcc_s.so.1",
    "libm.so.6",
    "libpthread.so.0",
    "librt.so.1",
    "libutil.so.1",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Version(u32, u32);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum System {
    Linux,
    MacOs,
}

#[derive(Debug)]
pub(super) struct Platform {
    pub(super) system: System,
    /// As Rust names it.
    processor: &'static str,
    /// The oldest glibc, or the oldest macOS.
    pub(super) oldest: Version,
}

impl Platform {
    /// Of a binary that runs on this machine.
    pub(super) fn of(binary: &Path) -> Result<Self> {
        let processor = std::env::consts::ARCH;
        ensure!(["x86_64", "aarch64"].contains(&processor), "no packages exist for {processor}");
        if cfg!(target_os = "macos") {
            let oldest = oldest_macos(&command("otool", &["-l"]).arg(binary).read()?)?;
            return Ok(Self { system: System::MacOs, processor, oldest });
        }
        if !is_on_path("readelf") {
            setup::apt_install("binutils")?;
        }
        let mut readelf = command("readelf", &["--wide", "--dynamic", "--version-info"]);
        let oldest = oldest_glibc(&readelf.arg(binary).env("LC_ALL", "C").read()?)?;
        Ok(Self { system: System::Linux, processor, oldest })
    }

    pub(super) fn rust_target(&self) -> String {
        match self.system {
            System::Linux => format!("{}-unknown-linux-gnu", self.processor),
            System::MacOs => format!("{}-apple-darwin", self.processor),
        }
    }

    pub(super) fn wheel_tag(&self) -> String {
        let (Version(major, minor), processor) = (self.oldest, self.processor);
        let on_mac = processor.replace("aarch64", "arm64");
        match self.system {
            System::Linux => format!("manylinux_{major}_{minor}_{processor}"),
            // From macOS 11 on, installers know only the tags of major versions.
            System::MacOs if major > 10 && minor > 0 => format!("macosx_{}_0_{on_mac}", major + 1),
            System::MacOs => format!("macosx_{major}_{minor}_{on_mac}"),
        }
    }

    /// Node's `process.platform` and `process.arch`.
    pub(super) fn in_node(&self) -> (&'static str, &'static str) {
        (
            if self.system == System::Linux { "linux" } else { "darwin" },
            if self.processor == "x86_64" { "x64" } else { "arm64" },
        )
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let system = if self.system == System::Linux { "Linux with glibc" } else { "macOS" };
        write!(f, "{system} {} or later, on {}", self.oldest, self.processor)
    }
}

impl Version {
    fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.split('.').map(|number| number.parse().ok());
        Some(Self(numbers.next()??, numbers.next()??))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

/// The word after `label`, in each line that has it.
fn words_after<'a>(text: &'a str, label: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| line.split_once(label)?.1.split_whitespace().next())
}

/// The newest symbol version that `readelf` lists as needed.
fn oldest_glibc(listing: &str) -> Result<Version> {
    for library in words_after(listing, "Shared library: [") {
        let library = library.trim_end_matches(']');
        let is_everywhere = SYSTEM_LIBRARIES.iter().any(|known| library.starts_with(known));
        ensure!(is_everywhere, "the binary needs {library}, which not every Linux has");
    }
    let versions = words_after(listing, "Name: GLIBC_").map(|name| {
        Version::parse(name).with_context(|| format!("cannot tell which glibc has GLIBC_{name}"))
    });
    match versions.collect::<Result<Vec<_>>>()?.into_iter().max() {
        Some(newest) => Ok(newest.max(OLDEST_GLIBC)),
        None => bail!("the binary does not use glibc"),
    }
}

/// The deployment target in `otool`'s listing, where one for macOS 10.13 or older has another form.
fn oldest_macos(listing: &str) -> Result<Version> {
    let (_, after) = (listing.split_once("LC_VERSION_MIN_MACOSX")).unwrap_or_default();
    let named = words_after(listing, "minos ").chain(words_after(after, "version ")).next();
    named.and_then(Version::parse).context("the binary names no version of macOS")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn needing(library: &str, versions: &[&str]) -> Result<Version> {
        let needs = versions.iter().map(|it| format!("  0x0010:   Name: {it}  Flags: none\n"));
        oldest_glibc(&format!("(NEEDED) Shared library: [{library}]\n{}", String::from_iter(needs)))
    }

    #[test]
    fn the_newest_symbol_decides_the_glibc() {
        let versions = ["GLIBC_2.2.5", "GLIBC_2.34", "GCC_4.2.0", "GLIBC_2.9"];
        assert_eq!(needing("libc.so.6", &versions).unwrap(), Version(2, 34));
        assert_eq!(needing("libm.so.6", &["GLIBC_2.3.4"]).unwrap(), OLDEST_GLIBC);
    }

    #[test]
    fn a_binary_for_which_no_tag_is_true_is_refused() {
        assert!(needing("libssl.so.3", &["GLIBC_2.17"]).is_err());
        assert!(needing("libc.so.6", &["GLIBC_2.17", "GLIBC_ABI_DT_RELR"]).is_err());
        assert!(needing("libc.so.6", &[]).is_err());
    }

    #[test]
    fn a_wheel_for_macos_is_tagged_with_its_deployment_target() {
        for (processor, listing, tag) in [
            ("aarch64", "cmd LC_BUILD_VERSION\n minos 11.0\n version 1167.5", "macosx_11_0_arm64"),
            ("aarch64", "cmd LC_BUILD_VERSION\n minos 13.3", "macosx_14_0_arm64"),
            (
                "x86_64",
                "version 0.0\ncmd LC_VERSION_MIN_MACOSX\n version 10.12",
                "macosx_10_12_x86_64",
            ),
        ] {
            let oldest = oldest_macos(listing).unwrap();
            assert_eq!(Platform { system: System::MacOs, processor, oldest }.wheel_tag(), tag);
        }
    }
}

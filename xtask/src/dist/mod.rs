//! What users install: an archive, a Python wheel and npm packages, for this machine's platform.

mod archive;
mod check;
mod notices;
mod npm;
mod platform;
mod wheel;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hermes_testkit::workspace;

use crate::setup;
use crate::shell::{Checked, build_with, cargo, command, heading, test_build};
use platform::{OLDEST_GLIBC, Platform};

const NAME: &str = "hermes-tools";
const SUMMARY: &str = "A real browser and any MCP server for AI agents, as one fast command";

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// Package this binary, and build none
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// Then install each package into an empty folder, and use it there
    #[arg(long)]
    check: bool,
}

/// A binary, and what the packages say about it.
struct Release {
    binary: PathBuf,
    version: String,
    platform: Platform,
    notices: String,
}

/// The files that were written.
struct Packages {
    archive: PathBuf,
    wheel: PathBuf,
    /// The launcher, and the package with the binary.
    npm: [PathBuf; 2],
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let release = match &options.binary {
        Some(binary) => Release::of(binary)?,
        None => Release::build()?,
    };
    let folder = workspace().join("target/dist");
    // So that a pattern such as `*.whl` finds no file of an earlier build.
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder)?;
    let packages = release.package(&folder)?;
    if options.check { check::run(&release, &packages) } else { Ok(()) }
}

/// Checks packages made of the tests' binary, which takes no release build.
pub(crate) fn check_test_build() -> Result<()> {
    let (release, folder) = (Release::of(&test_build(NAME)?)?, tempfile::tempdir()?);
    check::run(&release, &release.package(folder.path())?)
}

impl Release {
    fn build() -> Result<Self> {
        let args = ["--release", "--package", NAME];
        if cfg!(target_os = "macos") {
            return Self::of(&build_with(cargo(&["build"]), NAME, &args)?);
        }
        // Zig compiles the C code and links against an old glibc, whichever this machine has.
        let mut zigbuild = setup::cargo_zigbuild(&["zigbuild", "--target"], None)?;
        zigbuild.arg(format!("{}-unknown-linux-gnu.{OLDEST_GLIBC}", std::env::consts::ARCH));
        let release = Self::of(&build_with(zigbuild, NAME, &args)?)?;
        let needed = release.platform.oldest;
        ensure!(needed == OLDEST_GLIBC, "the binary needs glibc {needed}, not {OLDEST_GLIBC}");
        Ok(release)
    }

    fn of(binary: &Path) -> Result<Self> {
        let binary =
            binary.canonicalize().with_context(|| format!("cannot find {}", binary.display()))?;
        let printed = command(&binary, &["--version"]).read()?;
        let version = printed.strip_prefix(NAME).with_context(|| format!("this is not {NAME}"))?;
        let platform = Platform::of(&binary)?;
        let notices = notices::gather(&platform.rust_target())?;
        Ok(Self { version: version.trim().into(), platform, notices, binary })
    }

    fn package(&self, folder: &Path) -> Result<Packages> {
        heading(&format!("packages for {}", self.platform));
        // Compressing the binary takes seconds, three times.
        let packages = std::thread::scope(|scope| -> Result<_> {
            let archive = scope.spawn(|| archive::build(self, folder));
            let wheel = scope.spawn(|| wheel::build(self, folder));
            let npm = npm::build(self, folder)?;
            let [archive, wheel] = [archive, wheel].map(|job| job.join().expect("it has no panic"));
            Ok(Packages { archive: archive?, wheel: wheel?, npm })
        })?;
        for file in [&packages.archive, &packages.wheel].into_iter().chain(&packages.npm) {
            println!("{:5.1} MB  {}", fs::metadata(file)?.len() as f64 / 1e6, file.display());
        }
        Ok(packages)
    }
}

/// A temporary folder in which a package is put together.
struct Tree(tempfile::TempDir);

impl Tree {
    fn new() -> Result<Self> {
        Ok(Self(tempfile::tempdir()?))
    }

    fn root(&self) -> &Path {
        self.0.path()
    }

    /// The full path of a file that is yet to be written, once its folder exists.
    fn place(&self, path: &str) -> Result<PathBuf> {
        let path = self.root().join(path);
        fs::create_dir_all(path.with_file_name(""))?;
        Ok(path)
    }

    fn write(&self, path: &str, content: &str) -> Result<()> {
        Ok(fs::write(self.place(path)?, content)?)
    }

    /// Copies `source`, which is absolute or in the checkout, with its permissions.
    fn copy(&self, source: impl AsRef<Path>, path: &str) -> Result<()> {
        fs::copy(workspace().join(source), self.place(path)?)?;
        Ok(())
    }
}

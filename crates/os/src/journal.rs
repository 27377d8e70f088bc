//! A private file of lines that several processes append to, and that stays within a size.
//!
//! A full file is renamed to `NAME.old`, in place of the one before it.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::files::create_private_dir;
use crate::lock::{FolderLock, is_at};

/// A longer line is not ours, and is read in pieces.
const LONGEST_LINE: u64 = 1 << 20;

/// Adds lines. It keeps the file open for as long as that is still the journal.
#[derive(Debug)]
pub struct Writer {
    path: PathBuf,
    limit: u64,
    /// With its inode.
    file: Option<(File, u64)>,
}

impl Writer {
    /// A file of `limit` bytes is full. Nothing is created before the first line.
    pub fn new(path: PathBuf, limit: u64) -> Self {
        Self { path, limit, file: None }
    }

    /// Where it writes.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Adds `line`, which has no line end, in one write.
    pub fn append(&mut self, mut line: Vec<u8>) -> io::Result<()> {
        let (path, folder) = (&self.path, self.path.parent().unwrap_or(&self.path));
        // Another process may have renamed the file, or the user deleted it.
        let (mut file, now) = match (self.file.take(), path.metadata()) {
            (Some((file, inode)), Ok(now)) if now.ino() == inode => (file, now),
            _ => {
                create_private_dir(folder)?;
                let file = File::options().create(true).append(true).mode(0o600).open(path)?;
                let now = file.metadata()?;
                (file, now)
            }
        };
        line.push(b'\n');
        file.write_all(&line)?;
        // Without the lock and the second look, two writers could each rename a file.
        if now.len() + line.len() as u64 >= self.limit
            && let Some(_lock) = FolderLock::take(folder, Duration::ZERO)?
            && is_at(&file, path)
        {
            fs::rename(path, older(path))?;
        }
        self.file = Some((file, now.ino()));
        Ok(())
    }
}

/// Reads the lines, oldest first, and later those that have been added.
#[derive(Debug)]
pub struct Reader {
    path: PathBuf,
    file: Option<BufReader<File>>,
    /// The file that comes after the older one, while that is read.
    next: Option<BufReader<File>>,
    line: Vec<u8>,
}

impl Reader {
    /// The journal need not exist yet.
    pub fn open(path: &Path) -> io::Result<Self> {
        let next = open(path)?;
        let is_next = |file: &BufReader<File>| is_at(file.get_ref(), &older(path));
        let file = open(&older(path))?.filter(|_| !next.as_ref().is_some_and(is_next));
        Ok(Self { path: path.into(), file, next, line: Vec::new() })
    }

    /// The next whole line, or `None` if there is none yet.
    pub fn line(&mut self) -> io::Result<Option<Vec<u8>>> {
        loop {
            if let Some(file) = &mut self.file {
                // Asked before reading, so that nothing written ahead of the renaming is missed.
                let is_growing = is_at(file.get_ref(), &self.path);
                file.take(LONGEST_LINE).read_until(b'\n', &mut self.line)?;
                let is_whole = self.line.ends_with(b"\n") || self.line.len() as u64 >= LONGEST_LINE;
                if is_whole || !(is_growing || self.line.is_empty()) {
                    return Ok(Some(std::mem::take(&mut self.line)));
                }
                if is_growing {
                    return Ok(None);
                }
            }
            self.file = match self.next.take() {
                Some(next) => Some(next),
                None => open(&self.path)?,
            };
            if self.file.is_none() {
                return Ok(None);
            }
        }
    }
}

fn older(path: &Path) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(".old");
    name.into()
}

fn open(path: &Path) -> io::Result<Option<BufReader<File>>> {
    match File::open(path) {
        Ok(file) => Ok(Some(BufReader::new(file))),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rest(reader: &mut Reader) -> String {
        let lines = std::iter::from_fn(|| reader.line().unwrap());
        String::from_utf8(lines.flatten().collect()).unwrap()
    }

    #[test]
    fn the_oldest_lines_go_and_a_follower_misses_none() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log/lines");
        let mut follower = Reader::open(&path).unwrap();
        let mut writers = [(); 2].map(|()| Writer::new(path.clone(), 6));
        writers[0].append("0".into()).unwrap();
        assert_eq!(rest(&mut follower), "0\n");
        for number in 1..8 {
            writers[number % 2].append(number.to_string().into()).unwrap();
            assert_eq!(rest(&mut follower), format!("{number}\n"));
        }
        assert_eq!(rest(&mut Reader::open(&path).unwrap()), "3\n4\n5\n6\n7\n");
    }

    #[test]
    fn half_a_line_waits_for_its_end() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lines");
        fs::write(&path, "a\nha").unwrap();
        let mut reader = Reader::open(&path).unwrap();
        assert_eq!(rest(&mut reader), "a\n");
        Writer::new(path, 100).append("lf".into()).unwrap();
        assert_eq!(rest(&mut reader), "half\n");
    }
}

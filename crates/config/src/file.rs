//! Reads a configuration file as text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

use crate::Error;

const MAX_BYTES: u64 = 16 << 20;

/// The text of the file at `path`, or `None` if there is no such file.
pub(crate) fn read(path: &Path) -> Result<Option<String>, Error> {
    Ok(read_bytes(path)?.map(|bytes| tidy(&guess(&bytes).decode(&bytes).0)))
}

pub(crate) fn read_bytes(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    let failed = |reason: String| Error::Read { path: path.to_owned(), reason };
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)) {
        Ok(size) if size as u64 > MAX_BYTES => Err(failed("it is larger than 16 MiB".into())),
        Ok(_) => Ok(Some(bytes)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(failed(error.to_string())),
    }
}

pub(crate) fn guess(bytes: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // ASCII lines say nothing about the encoding, and the detector is slow.
    for line in bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| !line.is_ascii()) {
        detector.feed(line, false);
    }
    detector.guess(None, Utf8Detection::Allow)
}

pub(crate) fn tidy(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n").replace(['\0', '\x1a', '\u{feff}'], "")
}

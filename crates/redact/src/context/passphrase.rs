//! Several words without quotes, which may as well be a sentence or a command.

use super::names::Kind;
use super::value::{Label, Syntax};
use crate::classify::{PROSE, has_digit, is_ordinary, is_placeholder, is_sentence, looks_random};
use crate::text::{among, byte, is_blank, line_break, run};

const MIN_WORDS: usize = 3;
/// Room for the 24 words of a wallet's phrase.
const MAX_LENGTH: usize = 256;

/// Words with which messages and documentation describe a password.
#[rustfmt::skip]
const DESCRIPTIVE: &[&str] = &[
    "should", "can", "cannot", "may", "will", "does", "has", "have", "was", "were", "been", "too",
    "that", "which", "when", "than", "only", "use", "used", "uses", "using", "set", "see", "same",
    "please", "needs", "least", "minimum", "maximum", "length", "characters", "contains", "match",
    "user", "users", "account", "login", "database", "server", "client", "proxy", "field", "file",
    "authentication", "credential", "encrypted", "encryption", "hashed", "plaintext", "shared",
    "random", "generated", "stored", "found", "error", "reset", "via", "about", "into", "passphrase",
];

/// What follows `NAME=value` on a command line.
#[rustfmt::skip]
const PROGRAMS: &[&str] = &[
    "sudo", "env", "exec", "sh", "bash", "make", "cargo", "go", "npm", "npx", "pnpm", "yarn", "bun",
    "node", "deno", "python", "python3", "uv", "poetry", "pytest", "ruby", "bundle", "rails", "rake",
    "php", "java", "mvn", "gradle", "dotnet", "mix", "docker", "podman", "kubectl", "helm",
    "terraform", "git", "gh", "aws", "ssh", "sshpass", "curl", "psql", "mysql", "createdb", "restic",
    "borg", "gpg", "openssl", "vault", "run", "start", "serve", "test", "build", "deploy", "install",
];

impl Label<'_> {
    /// The end of the passphrase that fills the line from `at`. The name is first on that line.
    pub(super) fn passphrase_end(self, text: &[u8], at: usize) -> Option<usize> {
        if !matches!(self.kind, Kind::Password | Kind::Secret) {
            return None;
        }
        let stop = run(text, at, MAX_LENGTH, |byte| byte.is_ascii_alphanumeric() || is_blank(byte));
        let phrase = text[at..stop].trim_ascii_end();
        let end = at + phrase.len();
        let ends_line = stop == text.len()
            || line_break(text, stop).is_some()
            || byte(text, stop) == b'#' && stop > end;
        let words = || phrase.split(|byte| *byte == b' ');
        if !ends_line || words().count() < MIN_WORDS || words().any(<[u8]>::is_empty) {
            return None;
        }
        // Such a word is a password by itself, and the rest is a remark.
        let first = words().next()?;
        if has_digit(first) || looks_random(first) || is_placeholder(phrase) {
            return None;
        }
        let is_describing = |word: &[u8]| is_ordinary(word) || among(word, DESCRIPTIVE);
        let plausible = match self.syntax {
            Syntax::Assigned => {
                let second = words().nth(1)?;
                !is_ordinary(first)
                    && !among(second, PROSE)
                    && !words().skip(1).any(|word| among(word, PROGRAMS))
            }
            Syntax::Line => {
                !is_sentence(phrase) && !words().any(|word| word.len() < 3 || is_describing(word))
            }
            _ => false,
        };
        plausible.then_some(end)
    }
}

//! What a name says about its value.

pub(crate) use words::SERVICES;

use crate::classify::{is_number, parts};
use crate::text::{among, contains_folded};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// Chosen by a person, so it may be anything.
    Password,
    /// Surely a credential, such as `client_secret`.
    Secret,
    /// A credential, unless the text is about parsers or language models.
    Token,
    /// A credential if the value is long and random.
    Opaque,
    /// Ends as a credential's name does, such as `acme_key`. It is one if the value is random.
    Likely,
    /// As `Opaque`, but only in a URL's query or an environment variable.
    Parameter,
    Authorization,
    Cookie,
}

#[rustfmt::skip]
mod words {
    /// After the telling word, these change nothing.
    pub(super) const NEUTRAL: &[&str] = &[
        "value", "data", "base", "b", "hex", "str", "string", "raw", "plain", "prod", "production",
        "dev", "staging", "test", "live", "old", "new", "confirm", "confirmation", "v",
    ];
    /// The operators of Django's and Datasette's filters, as in `password__exact`.
    pub(super) const FILTERS: &[&str] =
        &["exact", "iexact", "contains", "icontains", "startswith", "endswith", "in", "not", "eq"];
    pub(super) const SECRET_KEY: &[&str] = &[
        "api", "access", "secret", "private", "priv", "signing", "account", "subscription", "master",
        "encryption", "license", "licence", "auth", "app", "application", "admin", "consumer",
        "shared", "preshared", "functions", "role", "hmac", "aes", "deploy", "developer", "unseal",
    ];
    pub(super) const OPAQUE_KEY: &[&str] = &["client", "service", "session", "ssh", "write", "server", "integration"];
    /// Keys and tokens of these sorts are no credentials. A password of any sort is one.
    pub(super) const PUBLIC: &[&str] = &[
        "public", "pub", "publishable", "site", "cache", "primary", "foreign", "sort", "partition",
        "row", "object", "idempotency", "gpg", "host", "project", "group", "lock", "dedup", "page",
        "next", "prev", "previous", "continuation", "continue", "pagination", "paging", "cursor",
        "sync", "delta", "resume", "resumption", "progress", "cancel", "cancellation", "eos",
        "bos", "pad", "unk", "sep", "cls", "mask", "stop", "start", "end", "unexpected",
        "expected", "design",
    ];
    /// Nor are keys of these sorts, by which something is looked up or checked.
    pub(super) const LOOKUP: &[&str] = &[
        "cached", "caches", "memo", "rows", "range", "hash", "shard", "index", "unique", "composite",
        "surrogate", "natural", "lookup", "map", "dict", "entry", "entity", "item", "node", "parent",
        "child", "routing", "correlation", "deduplication", "grouping", "objects", "s", "blob", "file",
        "bucket", "storage", "image", "asset", "upload", "document", "doc", "issue", "translation",
        "translations", "locale", "message", "msg", "label", "text", "title", "react",
        "query", "evaluated", "verify", "verifying", "verification", "websocket", "socket", "restore",
        "hot", "mon", "tur", "com", "by", "sub", "idempotence", "idempotent",
    ];
    /// Services whose keys have no prefix, and are often filed under the service's name alone.
    pub(crate) const SERVICES: &[&str] = &[
        "ai21", "algolia", "asana", "assemblyai", "cloudflare", "cohere", "datadog", "deepgram",
        "deepl", "fastly", "heroku", "launchdarkly", "mailgun", "mailjet", "mistral", "openweather",
        "pagerduty", "postmark", "serpapi", "twilio", "zendesk",
    ];
    /// After these, a name tells something about a credential and does not hold it.
    pub(super) const ABOUT: &[&str] = &[
        "max", "min", "num", "has", "is", "use", "no", "skip", "show", "hide", "forgot", "ask",
        "allow", "persist", "by", "hashed",
    ];
    pub(super) const ACCOUNT: &[&str] = &[
        "db", "smtp", "mail", "email", "user", "admin", "root", "redis", "mysql", "pg", "ftp",
        "proxy", "auth", "login", "store", "key", "ldap", "ssh", "require", "bind",
    ];
}

/// Whether `qualifier` makes a key or a token something other than a credential.
pub(super) fn is_public(qualifier: &[u8]) -> bool {
    among(qualifier, words::PUBLIC) || among(qualifier, words::LOOKUP)
}

/// The kind of a name that only ends as a credential's does.
fn likely(name: &[u8], qualifier: &[u8]) -> Option<Kind> {
    // `cache_v2_key`, `publicSigningKey`, `i18nKey`.
    let marks = ["public", "pub", "publishable", "cache", "partition", "translation", "object"];
    let is_lookup = is_public(qualifier)
        || parts(name).any(|part| among(part, &marks))
        || ["i18n", "l10n"].iter().any(|mark| contains_folded(name, mark));
    (!is_lookup).then_some(Kind::Likely)
}

fn without_filter(name: &[u8]) -> &[u8] {
    match name.windows(2).rposition(|pair| pair == b"__") {
        Some(at) if among(&name[at + 2..], words::FILTERS) => &name[..at],
        _ => name,
    }
}

pub(super) fn classify(name: &[u8]) -> Option<Kind> {
    let name = without_filter(name);
    if among(name, SERVICES) {
        return Some(Kind::Likely);
    }
    let (mut qualifier, mut last): (&[u8], &[u8]) = (b"", b"");
    for part in parts(name).filter(|part| !is_number(part) && !among(part, words::NEUTRAL)) {
        (qualifier, last) = (last, part);
    }
    let ends = |ending: &str| {
        let stem = last.len().checked_sub(ending.len())?;
        let qualifier = if stem == 0 { qualifier } else { &last[..stem] };
        last[stem..].eq_ignore_ascii_case(ending.as_bytes()).then_some(qualifier)
    };
    let is = |words: &[&str]| among(last, words);
    let shouted = !name.iter().any(u8::is_ascii_lowercase);
    let (kind, qualifier) = if let Some(qualifier) =
        ["password", "passwd", "passphrase", "passcode"].into_iter().find_map(ends)
    {
        (Kind::Password, qualifier)
    } else if let Some(qualifier) = ["pass", "pwd", "pw"].into_iter().find_map(ends) {
        let qualified = among(qualifier, words::ACCOUNT)
            || shouted && is(&["pass", "pwd", "pw"]) && !qualifier.is_empty();
        match () {
            () if qualified || is(&["pwd"]) => (Kind::Password, qualifier),
            () if is(&["pass", "pw"]) && qualifier.is_empty() && !shouted => {
                (Kind::Token, qualifier)
            }
            () => (likely(name, qualifier)?, qualifier),
        }
    } else if let Some(qualifier) = ends("secret") {
        (Kind::Secret, qualifier)
    } else if let Some(qualifier) = ends("token") {
        let surely = shouted
            || among(qualifier, &["access", "refresh", "auth", "api", "bearer", "bot", "private"]);
        (if surely && !qualifier.is_empty() { Kind::Secret } else { Kind::Token }, qualifier)
    } else if let Some(qualifier) = ends("key") {
        match () {
            () if among(qualifier, words::SECRET_KEY) => (Kind::Secret, qualifier),
            () if among(qualifier, words::OPAQUE_KEY) => (Kind::Opaque, qualifier),
            () if qualifier.is_empty() => (Kind::Parameter, qualifier),
            () => (likely(name, qualifier)?, qualifier),
        }
    } else if let Some(qualifier) = ["pat", "dsn"].into_iter().find_map(ends) {
        (likely(name, qualifier)?, qualifier)
    } else {
        let kind = match () {
            () if is(&["authorization"]) => Kind::Authorization,
            () if is(&["cookie", "cookies"]) => Kind::Cookie,
            () if is(&["psk"]) => Kind::Secret,
            () if is(&["auth", "credential", "credentials", "jwt"]) => Kind::Token,
            () if is(&["salt"]) && shouted => Kind::Opaque,
            () if is(&["license", "licence", "crumb", "secure", "unseal"]) => Kind::Opaque,
            () if is(&["api"]) && !qualifier.is_empty() => Kind::Opaque,
            // SonarQube takes its token as the login.
            () if is(&["login"]) && among(qualifier, &["sonar", "dsonar"]) => Kind::Opaque,
            () if is(&["secrets", "passwords", "tokens", "verifier", "authentication"]) => {
                Kind::Opaque
            }
            () if is(&["keys"]) && among(qualifier, words::SECRET_KEY) => Kind::Opaque,
            () if is(&["jsessionid", "phpsessid"]) || name == b"sessionid" => Kind::Opaque,
            () if matches!(name, b"session" | b"hmac" | b"appid") => Kind::Parameter,
            () if is(&["sig", "signature"]) || is(&["code"]) && qualifier.is_empty() => {
                Kind::Parameter
            }
            () => return None,
        };
        (kind, qualifier)
    };
    let is_public = name == b"OAuth"
        || among(qualifier, words::ABOUT)
        || kind != Kind::Password && ends("secret").is_none() && among(qualifier, words::PUBLIC)
        || name.eq_ignore_ascii_case(b"publicKeyToken");
    (!is_public).then_some(kind)
}

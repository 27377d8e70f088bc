//! Credentials that are known by what stands around them.

mod bare;
mod calls;
mod caption;
mod commands;
mod http;
mod label;
mod names;
mod passphrase;
mod value;

pub(crate) use label::read as read_label;
use names::Kind;
pub(crate) use names::SERVICES;
use value::{Label, Syntax};

use crate::classify::{is_date, is_version};
use crate::private_key;
use crate::scan::{Found, Reader};

/// The words that wake a rule, in any case.
pub(crate) const TRIGGERS: &[(&str, Reader)] = &[
    ("pass", label::read),
    ("pwd", label::read),
    ("pw=", label::read),
    ("pw:", label::read),
    ("pw ", label::read),
    ("pw\"", label::read),
    ("pw'", label::read),
    ("pw\\", label::read),
    ("_pw", label::read),
    ("dsn", label::read),
    ("hmac", label::read),
    ("appid", label::read),
    ("_salt", label::read),
    ("psk", label::read),
    ("secret", label::read),
    ("token", label::read),
    ("key", label::read),
    ("auth", label::read),
    ("credential", label::read),
    ("cookie", label::read),
    ("sess", label::read),
    ("sig", label::read),
    ("jwt", label::read),
    ("pat=", label::read),
    ("pat:", label::read),
    ("pat ", label::read),
    ("pat\"", label::read),
    ("pat'", label::read),
    ("pat\\", label::read),
    ("_pat", label::read),
    ("_api", label::read),
    ("-api", label::read),
    ("licens", label::read),
    ("unseal", label::read),
    ("crumb", label::read),
    ("secure:", label::read),
    ("login", label::read),
    ("code=", label::read),
    ("code_verifier", label::read),
    ("密码", label::read_cjk),
    ("密钥", label::read_cjk),
    ("令牌", label::read_cjk),
    ("パスワード", label::read_cjk),
    ("@tcp(", http::go_database),
    ("oracle:thin:", http::oracle_database),
    ("://", http::userinfo),
    (":\\/\\/", http::userinfo),
    (":\\\\/", http::userinfo),
    ("%3a%2f%2f", http::encoded_userinfo),
    ("bearer", http::bearer),
    ("basic ", http::basic),
    (" -u", commands::user_flag),
    ("\n-u", commands::user_flag),
    ("-user", commands::user_flag),
    (" -p", commands::password_flag),
    (" -a ", commands::password_flag),
    ("identified ", commands::sql_password),
    ("private key", private_key::armoured),
    ("private-lines:", private_key::putty),
    // `PRIVATE KEY` in base64, at each of the three offsets.
    ("UFJJVkFURSBLRVk", private_key::encoded),
    ("BSSVZBVEUgS0VZ", private_key::encoded),
    ("QUklWQVRFIEtFW", private_key::encoded),
    // How a key without its armour starts: PKCS #8 and PKCS #1 for RSA, P-256 twice, Ed25519, OpenSSH.
    ("IBADANBgkqhkiG9w0BAQEFAAS", private_key::encoded),
    ("IBAAKCAQEA", private_key::encoded),
    ("IBAAKCAgEA", private_key::encoded),
    ("IBAAKBgQ", private_key::encoded),
    ("MHcCAQEE", private_key::encoded),
    ("MIGHAgEAMBMG", private_key::encoded),
    ("MC4CAQAwBQYDK2V", private_key::encoded),
    ("b3BlbnNzaC1rZXktdjE", private_key::encoded),
];

/// Adds the secrets of a `value` whose `name` is known apart from it, as in a map.
pub(crate) fn field(name: &str, value: &[u8], source: Field, found: &mut Found) {
    let Some(kind) = names::classify(name.as_bytes()) else { return };
    let (kind, syntax) = match (kind, source) {
        (_, Field::Cell) if is_date(value) || is_version(value) => return,
        (Kind::Parameter, Field::Data | Field::Cell)
            if name.bytes().any(|byte| byte.is_ascii_lowercase()) =>
        {
            return;
        }
        (Kind::Parameter, Field::Setting) if name == "KEY" => (Kind::Likely, Syntax::Setting),
        (Kind::Opaque, Field::Setting) if name.to_ascii_lowercase().ends_with("key") => {
            (Kind::Likely, Syntax::Setting)
        }
        (Kind::Parameter, _) => (Kind::Opaque, Syntax::Quoted),
        (kind, Field::Data | Field::Cell) => (kind, Syntax::Quoted),
        (kind, Field::Setting) => (kind, Syntax::Setting),
    };
    Label { name: name.as_bytes(), kind, syntax }.add_if_secret(value, 0..value.len(), found);
}

/// Where a name and its value come from.
#[derive(Clone, Copy)]
pub(crate) enum Field {
    /// Any data, such as a schema or a translation.
    Data,
    /// A table's cell, whose heading may only say what the cell is about.
    Cell,
    /// The user's own settings, where a secret's name is seldom used for anything else.
    Setting,
}

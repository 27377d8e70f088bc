//! Credentials that are known by what stands around them.

mod bare;
mod commands;
mod http;
mod label;
mod names;
mod passphrase;
mod value;

use names::Kind;
use value::{Label, Syntax};

use crate::private_key;
use crate::scan::{Found, Reader};

/// The words that wake a rule, in lower case.
pub(crate) const TRIGGERS: &[(&str, Reader)] = &[
    ("pass", label::read),
    ("pwd", label::read),
    ("_pw", label::read),
    ("pw=", label::read),
    ("bindpw", label::read),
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
    ("_pat", label::read),
    ("code=", label::read),
    ("code_verifier", label::read),
    ("密码", label::read_cjk),
    ("密钥", label::read_cjk),
    ("令牌", label::read_cjk),
    ("パスワード", label::read_cjk),
    ("@tcp(", http::go_database),
    ("://", http::userinfo),
    (":\\/\\/", http::userinfo),
    (":\\\\/", http::userinfo),
    ("%3a%2f%2f", http::encoded_userinfo),
    ("bearer", http::bearer),
    ("basic ", http::basic),
    (" -u", commands::user_flag),
    ("-user", commands::user_flag),
    (" -p", commands::password_flag),
    (" -a ", commands::password_flag),
    ("identified by", commands::sql_password),
    ("private key", private_key::armoured),
    ("private-lines:", private_key::putty),
    ("LS0tLS1CRUdJTi", private_key::encoded),
];

/// Adds the secrets of a `value` whose `name` is known apart from it, as in a map.
pub(crate) fn field(name: &str, value: &[u8], source: Field, found: &mut Found) {
    let Some(kind) = names::classify(name.as_bytes()) else { return };
    let (kind, syntax) = match (kind, source) {
        (Kind::Parameter, Field::Data) if name.bytes().any(|byte| byte.is_ascii_lowercase()) => {
            return;
        }
        (Kind::Parameter, _) => (Kind::Opaque, Syntax::Quoted),
        (kind, Field::Data) => (kind, Syntax::Quoted),
        (kind, Field::Setting) => (kind, Syntax::Setting),
    };
    Label { name: name.as_bytes(), kind, syntax }.add_if_secret(value, 0..value.len(), found);
}

/// Where a name and its value come from.
#[derive(Clone, Copy)]
pub(crate) enum Field {
    /// Any data, such as a schema or a translation.
    Data,
    /// The user's own settings, where a secret's name is seldom used for anything else.
    Setting,
}

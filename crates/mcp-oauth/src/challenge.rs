//! Reads `WWW-Authenticate` (RFC 9110, section 11.6.1).

/// The value of the parameter `name` in the header's Bearer challenge.
pub(crate) fn bearer_parameter(header: &str, name: &str) -> Option<String> {
    let mut rest = header;
    let mut in_bearer = false;
    loop {
        rest = rest.trim_start_matches([' ', '\t', ',', '=']);
        if rest.is_empty() {
            return None;
        }
        let (word, after) = rest.split_at(rest.find([' ', '\t', ',', '=']).unwrap_or(rest.len()));
        let Some(after) = after.trim_start().strip_prefix('=') else {
            in_bearer = word.eq_ignore_ascii_case("bearer");
            rest = after;
            continue;
        };
        let (value, after) = value(after.trim_start());
        if in_bearer && word.eq_ignore_ascii_case(name) {
            return Some(value).filter(|value| !value.trim().is_empty());
        }
        rest = after;
    }
}

/// The quoted or bare value that `text` starts with, and what follows it.
fn value(text: &str) -> (String, &str) {
    let Some(quoted) = text.strip_prefix('"') else {
        let (value, rest) = text.split_at(text.find([' ', ',']).unwrap_or(text.len()));
        return (value.to_owned(), rest);
    };
    let (mut value, mut letters) = (String::new(), quoted.chars());
    while let Some(letter) = letters.next().filter(|letter| *letter != '"') {
        value.extend(if letter == '\\' { letters.next() } else { Some(letter) });
    }
    (value, letters.as_str())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::bearer_parameter;

    #[test]
    fn only_the_bearer_challenge_counts() {
        for (header, scope) in [
            (r#"Basic scope="no", bearer realm="a, scope=b", SCOPE = "x y""#, Some("x y")),
            ("Negotiate abc==, Bearer error=invalid_token,scope=read", Some("read")),
            (r#"Bearer realm="x", DPoP scope="no""#, None),
            (r#"Bearer scope="""#, None),
        ] {
            assert_eq!(bearer_parameter(header, "scope").as_deref(), scope, "{header}");
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_quoted_value_comes_back(realm in ".*", scope in "x.*", junk in ".*") {
            let quote = |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"");
            let header = format!("Bearer realm=\"{}\", scope=\"{}\"{junk}", quote(&realm), quote(&scope));
            prop_assert_eq!(bearer_parameter(&header, "scope"), Some(scope));
            prop_assert_eq!(bearer_parameter(&junk.replace('=', ""), "scope"), None);
        }
    }
}

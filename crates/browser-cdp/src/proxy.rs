//! The proxy variables, as Chromium's arguments.

use percent_encoding::percent_decode_str;
use url::Url;

/// What the usual variables say. Chromium reads them itself only on some desktops.
#[derive(Default)]
pub(crate) struct Proxy {
    pub(crate) args: Vec<String>,
    /// The user and password, which must not stand in the arguments.
    pub(crate) credentials: Option<(String, String)>,
}

impl Proxy {
    pub(crate) fn from_vars(vars: &[(String, String)]) -> Self {
        let var = |wanted: &str| {
            let found = vars
                .iter()
                .find(|(name, value)| name.eq_ignore_ascii_case(wanted) && !value.is_empty());
            found.map(|(_, value)| value.trim())
        };
        let (mut proxy, mut rules) = (Self::default(), Vec::new());
        for (scheme, names) in [
            ("http", ["http_proxy", "all_proxy", "https_proxy"]),
            ("https", ["https_proxy", "all_proxy", "http_proxy"]),
        ] {
            let Some(text) = names.into_iter().find_map(var) else { continue };
            let full = if text.contains("://") { text.into() } else { format!("http://{text}") };
            // A proxy that cannot be read must not mean going without one.
            let Some(url) = Url::parse(&full).ok().filter(Url::has_host) else {
                rules.push(format!("{scheme}=unreadable-proxy.invalid"));
                continue;
            };
            let decode = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
            if !url.username().is_empty() {
                proxy.credentials =
                    Some((decode(url.username()), decode(url.password().unwrap_or(""))));
            }
            let address = &url[url::Position::BeforeHost..url::Position::AfterPort];
            rules.push(format!(
                "{scheme}={}://{address}",
                url.scheme().replace("socks5h", "socks5")
            ));
        }
        if !rules.is_empty() {
            proxy.args.push(format!("--proxy-server={}", rules.join(";")));
            proxy.args.extend(var("no_proxy").map(|hosts| format!("--proxy-bypass-list={hosts}")));
        }
        proxy
    }
}

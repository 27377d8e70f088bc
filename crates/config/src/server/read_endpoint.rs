//! Reads the part of a server's entry that says how to reach it.

use url::Url;

use super::endpoint::{
    Auth, Endpoint, HttpTransport, OAuthConfig, RemoteServer, SslVerify, StdioServer,
};
use crate::node::{Node, same_key};
use crate::section::parse_flag;
use crate::vars::Vars;
use crate::{Error, Secret, Section, dotenv, file};

const OAUTH_KEYS: &str = "client_id client_secret client_name scope redirect_host redirect_port
    redirect_uri timeout private_key grant_type client_metadata_url issuer scopes callback_port enabled
    flow token_endpoint_auth_method extra_params";

#[derive(PartialEq)]
enum Kind {
    Stdio,
    Remote(HttpTransport),
}

pub(super) fn read(entry: &Section<'_>, warnings: &mut Vec<String>) -> Option<Endpoint> {
    let kind_key = entry.spelling(&["transport", "type"]);
    let kind = entry.parsed(kind_key, "stdio, http, sse or auto", parse_kind);
    let url_key = entry.spelling(&["url", "http_url", "server_url"]);
    if kind == Some(Kind::Stdio) && entry.has("command") {
        return read_stdio(entry, warnings).map(Endpoint::Stdio);
    }
    let Some(url) = entry.text(url_key) else {
        return read_stdio(entry, warnings).map(Endpoint::Stdio);
    };
    if entry.has("command") {
        warnings.push(format!("{} has both a url and a command; using the url", entry.name_of("")));
    }
    if !Url::parse(&url).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
        entry.invalid(url_key, "is not an http or https URL", "write it as https://host/path");
    }
    let mut server = RemoteServer::new(url);
    if let Some(Kind::Remote(transport)) = kind {
        server.transport = transport;
    }
    server.headers = read_headers(entry);
    read_tls(entry, &mut server);
    read_auth(entry, &mut server, warnings);
    Some(Endpoint::Remote(server))
}

fn parse_kind(text: &str) -> Option<Kind> {
    let any = |names: &[&str]| names.iter().any(|name| same_key(name, text));
    if any(&["stdio", "local"]) {
        Some(Kind::Stdio)
    } else if any(&["auto", "remote"]) {
        Some(Kind::Remote(HttpTransport::Auto))
    } else if any(&["http", "https", "streamable", "streamable_http", "http_stream"]) {
        Some(Kind::Remote(HttpTransport::Http))
    } else {
        any(&["sse"]).then_some(Kind::Remote(HttpTransport::Sse))
    }
}

fn read_stdio(entry: &Section<'_>, warnings: &mut Vec<String>) -> Option<StdioServer> {
    let mut words = match entry.node.get("command")? {
        Node::List(_) => entry.words("command")?,
        _ => vec![entry.text("command")?],
    };
    words.extend(entry.words(entry.spelling(&["args", "arguments"])).unwrap_or_default());
    let expanded = |word: &String| entry.context.vars.expand_word(word);
    let (command, args) = words.split_first()?;
    let mut server = StdioServer::new(expanded(command), args.iter().map(expanded).collect());
    server.cwd = entry.path("cwd").or_else(|| entry.path("working_directory"));
    server.pass_env = entry.list(entry.spelling(&["pass_env", "env_vars"])).unwrap_or_default();
    let env = entry.pairs(entry.spelling(&["env", "environment"]), '=');
    server.env = read_env_file(entry, warnings);
    server.env.retain(|(name, _)| env.iter().all(|(other, _)| other != name));
    server.env.extend(env);

    let redactor = &entry.context.redactor;
    server.env.iter().for_each(|(name, value)| redactor.add_setting(name, value));
    for pair in words.windows(2) {
        // `--name=value` says nothing about the word after it.
        let is_flag = pair[0].starts_with('-') && !pair[0].contains('=');
        let joined = pair[1].split_once('=').filter(|_| pair[1].starts_with('-'));
        let (name, value) = joined.unwrap_or((if is_flag { &pair[0] } else { "" }, &pair[1]));
        redactor.add_setting(name, value);
    }
    Some(server)
}

fn read_env_file(entry: &Section<'_>, warnings: &mut Vec<String>) -> Vec<(String, String)> {
    let Some(path) = entry.path("env_file") else { return Vec::new() };
    let mut vars = Vars::default();
    match file::read(&path) {
        Ok(Some(text)) => dotenv::apply(&text, &path, &mut vars, &entry.context.redactor, warnings)
            .unwrap_or_else(|error| entry.report(error)),
        Ok(None) => entry.invalid(
            "env_file",
            format!("names {}, which does not exist", path.display()),
            "create the file, or remove the setting",
        ),
        Err(error) => entry.report(error),
    }
    vars.values.into_iter().collect()
}

fn read_headers(entry: &Section<'_>) -> Vec<(String, String)> {
    let key = entry.spelling(&["headers", "http_headers"]);
    let mut headers = entry.pairs(key, ':');
    let vars = &entry.context.vars;
    for (name, variable) in entry.pairs("env_http_headers", ':') {
        headers.extend(vars.filled(&variable).map(|value| (name, value.to_owned())));
    }
    if let Some(variable) = entry.text("bearer_token_env_var") {
        match vars.filled(&variable) {
            Some(token) => headers.push(("Authorization".into(), format!("Bearer {token}"))),
            None => entry.report(Error::UnsetVariable {
                key: entry.name_of("bearer_token_env_var"),
                variable,
            }),
        }
    }
    for (name, value) in &mut headers {
        *value = value.trim().to_owned();
        entry.context.redactor.add_setting(name, value);
        if value.contains(['\n', '\r']) {
            entry.section(key).invalid(name, "holds a line break", "write the header on one line");
        }
    }
    headers
}

fn read_tls(entry: &Section<'_>, server: &mut RemoteServer) {
    if let Some(text) = entry.text("ssl_verify") {
        server.ssl_verify = match parse_flag(&text) {
            Some(true) => SslVerify::System,
            Some(false) => SslVerify::Off,
            None => SslVerify::CaFile(entry.context.resolve(&text)),
        };
    }
    server.client_key = entry.path("client_key");
    let Some(Node::List(_)) = entry.node.get("client_cert") else {
        server.client_cert = entry.path("client_cert");
        if server.client_cert.is_none() && server.client_key.is_some() {
            entry.invalid("client_key", "is set without client_cert", "set client_cert too");
        }
        return;
    };
    match entry.list("client_cert").unwrap_or_default().as_slice() {
        [] => {}
        [cert] => server.client_cert = Some(entry.context.resolve(cert)),
        [cert, key] if server.client_key.is_none() => {
            server.client_cert = Some(entry.context.resolve(cert));
            server.client_key = Some(entry.context.resolve(key));
        }
        [_, _] => entry.invalid(
            "client_cert",
            "names a key, and so does client_key",
            "remove one of them",
        ),
        _ => entry.invalid(
            "client_cert",
            "has a passphrase, but encrypted keys are not supported",
            "decrypt the key with 'openssl pkey', and give [certificate, key]",
        ),
    }
}

fn read_auth(entry: &Section<'_>, server: &mut RemoteServer, warnings: &mut Vec<String>) {
    // Cursor keeps the client's details under `auth`.
    let in_auth = matches!(entry.node.get("auth"), Some(Node::Map(_)));
    let oauth = entry.section(if in_auth && !entry.has("oauth") { "auth" } else { "oauth" });
    warnings.extend(oauth.unknown_keys(OAUTH_KEYS));
    let method = if in_auth { Some("oauth".into()) } else { entry.text("auth") };
    server.auth = match method {
        Some(method) if method.eq_ignore_ascii_case("oauth") => Auth::OAuth,
        Some(method) if same_key(&method, "none") || parse_flag(&method) == Some(false) => {
            Auth::None
        }
        // opencode's `oauth: false`, and Gemini CLI's `enabled: false`.
        _ if oauth.node.as_text().and_then(parse_flag).or_else(|| oauth.flag("enabled"))
            == Some(false) =>
        {
            Auth::None
        }
        _ => Auth::Auto,
    };
    let port_key = oauth.spelling(&["redirect_port", "callback_port"]);
    let grant = oauth.parsed("grant_type", "authorization_code or client_credentials", |text| {
        ["authorization_code", "client_credentials"].into_iter().find(|name| same_key(name, text))
    });
    let flow = oauth.parsed("flow", "browser or device", |text| {
        ["browser", "device"].into_iter().find(|name| same_key(name, text))
    });
    let methods = ["none", "client_secret_basic", "client_secret_post", "private_key_jwt"];
    let method = oauth.parsed("token_endpoint_auth_method", &methods.join(", "), |text| {
        methods.into_iter().find(|name| same_key(name, text))
    });
    *server.oauth = OAuthConfig {
        device_flow: flow == Some("device"),
        token_endpoint_auth_method: method.map(String::from),
        extra_params: oauth.pairs("extra_params", '='),
        client_id: oauth.text("client_id"),
        client_secret: oauth.text("client_secret").map(Secret::new),
        private_key: oauth.path("private_key"),
        client_credentials: grant == Some("client_credentials"),
        client_metadata_url: oauth.text("client_metadata_url"),
        issuer: oauth.text("issuer"),
        client_name: oauth.text("client_name"),
        scope: oauth.list(oauth.spelling(&["scope", "scopes"])).map(|scopes| scopes.join(" ")),
        redirect_host: oauth.text("redirect_host"),
        redirect_port: oauth
            .parsed(port_key, "a port number", |text| text.parse().ok())
            .filter(|port| *port != 0),
        redirect_uri: oauth.text("redirect_uri"),
        timeout: oauth.timeout("timeout"),
    };
}

//! Clients against servers and proxies on loopback.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use hermes_http::{
    BodyError, Proxies, SetupError, Tls, Trust, client, is_certificate_error, read_body,
    retry_after,
};
use hermes_testkit::{HttpServer, Reply};

async fn get(url: &str, proxies: &Proxies, tls: &Tls) -> reqwest::Result<reqwest::Response> {
    client(&url.parse().unwrap(), proxies, tls).unwrap().get(url).send().await
}

#[tokio::test]
async fn a_redirect_is_left_to_the_caller_and_a_body_is_bounded() {
    let server = HttpServer::start(|_| {
        Reply::new(307, "text/plain", "12345")
            .with_header("Location", "/next")
            .with_header("Retry-After", "2")
            .with_header("Retry-After-Ms", "1500")
    });
    let ask = async || get(&server.url("/"), &Proxies::default(), &Tls::default()).await.unwrap();
    let mut response = ask().await;
    assert_eq!(response.status(), 307);
    assert_eq!(retry_after(&response), Some(Duration::from_millis(1500)));
    assert_eq!(read_body(&mut response, 5).await.unwrap(), b"12345");
    assert!(matches!(read_body(&mut ask().await, 4).await, Err(BodyError::TooLarge)));
    assert!(server.requests().iter().all(|request| request.path == "/"));
    assert!(rustls::crypto::CryptoProvider::get_default().is_none());
}

/// A proxy behind TLS that answers each request with its target, and passes nothing on.
struct TlsProxy(Child);

impl TlsProxy {
    fn start(folder: &Path) -> (Self, String) {
        const PROXY: &str = "const read = require('fs').readFileSync;
            const server = require('https').createServer({cert: read('cert.pem'), key: read('key.pem')},
                (request, response) => response.end(request.url));
            server.listen(0, '127.0.0.1', () => console.log(`https://127.0.0.1:${server.address().port}`))";
        let words = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=proxy -keyout key.pem \
            -out cert.pem -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1 \
            -addext extendedKeyUsage=serverAuth";
        let made = Command::new("openssl").args(words.split(' ')).current_dir(folder).output();
        assert!(made.expect("openssl is missing; run `cargo xtask setup`").status.success());
        let mut node = Command::new("node");
        node.args(["-e", PROXY]).current_dir(folder).stdout(Stdio::piped());
        let mut proxy = Self(node.spawn().expect("node is missing; run `cargo xtask setup`"));
        let address = BufReader::new(proxy.0.stdout.take().unwrap()).lines().next();
        (proxy, address.unwrap().unwrap())
    }
}

impl Drop for TlsProxy {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

#[tokio::test]
async fn a_plain_url_goes_through_an_https_proxy_whose_certificate_is_checked() {
    const TARGET: &str = "http://service.invalid/path";
    let folder = tempfile::tempdir().unwrap();
    let (_proxy, address) = TlsProxy::start(folder.path());
    let proxies = Proxies::from_iter([("HTTP_PROXY", address)]);
    let certificate = folder.path().join("cert.pem");
    for trust in [Trust::Only(certificate.clone()), Trust::SystemAnd(certificate), Trust::Anybody] {
        let response = get(TARGET, &proxies, &Tls { trust, ..Tls::default() }).await;
        assert_eq!(response.unwrap().text().await.unwrap(), TARGET);
    }
    assert!(is_certificate_error(&get(TARGET, &proxies, &Tls::default()).await.unwrap_err()));
}

#[test]
fn a_file_that_holds_no_certificate_is_named() {
    let empty = tempfile::NamedTempFile::new().unwrap();
    let file = || empty.path().to_owned();
    let only = Tls { trust: Trust::Only(file()), identity: Vec::new() };
    assert_eq!(only.config().unwrap_err(), SetupError::NoAuthority(file()));
    let known = Tls { trust: Trust::Anybody, identity: vec![file()] };
    assert_eq!(known.config().unwrap_err(), SetupError::NoIdentity(file()));
}

use hermes_mcp_client::Remote;
use hermes_testkit::{Background, HttpServer, WellBehavedServer, reserve_port};

use crate::*;

/// Ends TLS, demands a client certificate, and passes the bytes on to a plain server.
const TERMINATOR: &str = "const [port, to] = process.argv.slice(1), read = require('fs').readFileSync;
    const options = {cert: read('server.pem'), key: read('server.key'), ca: read('ca.pem'), requestCert: true};
    require('tls').createServer(options, socket => {
        const plain = require('net').connect(to, '127.0.0.1').on('error', () => {});
        socket.on('error', () => {}).pipe(plain).pipe(socket);
    }).listen(port, '127.0.0.1')";

#[tokio::test]
async fn a_private_authority_and_a_client_certificate_are_used() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str| folder.path().join(name);
    let signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
    for (name, more) in [("ca", ""), ("server", signed), ("client", signed)] {
        let line = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} -keyout {name}.key -out {name}.pem {more}"
        );
        let made = std::process::Command::new("openssl")
            .args(line.split_whitespace())
            .current_dir(folder.path())
            .output();
        assert!(made.expect("openssl is missing; run `cargo xtask setup`").status.success());
    }
    let (plain, port) =
        (HttpServer::start(|request| request.usual(WellBehavedServer::default())), reserve_port());
    let mut node = std::process::Command::new("node");
    node.args(["-e", TERMINATOR, &port.to_string(), plain.url("").rsplit(':').next().unwrap()])
        .current_dir(folder.path());
    let _terminator = Background::listening(&mut node, port);

    let anonymous = Remote::new(format!("https://127.0.0.1:{port}/"));
    let known = anonymous.clone().with_identity(file("client.pem"), Some(file("client.key")));
    let through = async |remote| echo(&Client::new(Server::remote("tls", remote))).await;
    assert_eq!(through(known.clone().with_authorities(file("ca.pem"))).await.unwrap(), "hi");
    assert_eq!(through(known.clone().without_verification()).await.unwrap(), "hi");
    assert_fails(through(known.clone()).await, ErrorKind::Connection, "certificate");
    assert_fails(
        through(known.with_authorities(file("ca.key"))).await,
        ErrorKind::Config,
        "no PEM certificate",
    );
    assert_eq!(
        through(anonymous.with_authorities(file("ca.pem"))).await.unwrap_err().kind(),
        ErrorKind::Connection
    );
}

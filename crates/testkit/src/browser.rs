//! Pages on loopback, and a Chromium that the product did not start.

use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

use crate::{Background, Home, HttpServer, Reply, Run, chromium_program, reserve_port};

/// A page with this body.
pub fn html(body: &str) -> Reply {
    Reply::new(200, "text/html; charset=utf-8", format!("<!doctype html>{body}"))
}

/// Serves `pages` by path. `/never` does not answer, `/slow` takes a moment, and any other path is
/// a 404. In a page, `OTHER_SITE` stands for this same server under another host name.
pub fn site(pages: &[(&str, &str)]) -> HttpServer {
    let pages: Vec<_> =
        pages.iter().map(|&(path, body)| (path.to_owned(), body.to_owned())).collect();
    HttpServer::start(move |request| {
        let path = request.path.split('?').next().unwrap_or_default();
        let host = request.header("host").unwrap_or_default().replace("127.0.0.1", "localhost");
        match path {
            "/never" => std::thread::sleep(Duration::from_secs(120)),
            "/slow" => std::thread::sleep(Duration::from_millis(400)),
            _ => {}
        }
        match pages.iter().find(|(known, _)| known == path) {
            Some((_, body)) => html(&body.replace("OTHER_SITE", &format!("http://{host}"))),
            None => Reply::new(404, "text/html", "<p>Nothing here"),
        }
    })
}

/// The ref that follows the first mention of `name`, as a control's name or a link's text.
#[track_caller]
pub fn ref_in(snapshot: &str, name: &str) -> String {
    let marks = [format!("\"{name}\" @e"), format!("[{name}](@e")];
    let end = marks.iter().find_map(|mark| Some(snapshot.find(mark)? + mark.len()));
    let Some(end) = end else { panic!("no ref for {name:?} in\n{snapshot}") };
    format!("@e{}", snapshot[end..].chars().take_while(char::is_ascii_digit).collect::<String>())
}

impl Home {
    /// Runs `hermes-tools browser …`.
    pub fn browser(&self, args: &[&str]) -> Run {
        self.run(&[&["browser"], args].concat())
    }
}

/// A headless Chromium with a debugging port, as a user or a vendor would run it.
#[derive(Debug)]
pub struct Chromium {
    _process: Background,
    port: u16,
    folder: TempDir,
}

impl Chromium {
    /// The address of the tab that it starts with.
    pub const OWN_TAB: &str = "data:text/plain,mine";

    /// Starts it, with downloads going to [`downloads`](Self::downloads).
    pub fn start() -> Self {
        let program = chromium_program().expect("Chromium is missing; run `cargo xtask setup`");
        let (port, folder) = (reserve_port(), TempDir::new().expect("a temporary folder"));
        let mut command = Command::new(program);
        command.env("HOME", folder.path()).env("TMPDIR", folder.path());
        command.args([
            "--headless",
            "--no-sandbox",
            "--no-first-run",
            "--disable-background-networking",
        ]);
        command.args([
            "--disable-component-update",
            "--disable-popup-blocking",
            "--use-mock-keychain",
        ]);
        command.arg(format!("--remote-debugging-port={port}"));
        command.arg(format!("--user-data-dir={}/profile", folder.path().display()));
        command.arg(Self::OWN_TAB);
        Self { _process: Background::listening(&mut command, port), port, folder }
    }

    /// The address for `BROWSER_CDP_URL`.
    pub fn http_url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// The address of its WebSocket.
    pub fn socket_url(&self) -> String {
        use std::io::{BufRead, BufReader, Write};
        let mut stream =
            std::net::TcpStream::connect(("127.0.0.1", self.port)).expect("it listens");
        write!(stream, "GET /json/version HTTP/1.1\r\nHost: 127.0.0.1:{}\r\n\r\n", self.port)
            .expect("it reads");
        let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
        let found = lines.find_map(|line| {
            line.split('"').find(|part| part.starts_with("ws://")).map(String::from)
        });
        found.expect("it names its socket")
    }

    /// The folder in which it saves downloads.
    pub fn downloads(&self) -> std::path::PathBuf {
        self.folder.path().join("Downloads")
    }
}

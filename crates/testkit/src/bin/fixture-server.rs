//! The program behind `Fixture`. With a folder as argument it follows the script there and keeps a
//! ledger. Without, it is a fast echo server: `--http PORT` serves HTTP, `--tools N` lists N more.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Stdin, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use hermes_testkit::{HttpServer, WellBehavedServer};
use serde_json::{Value, json};

struct Server {
    usual: WellBehavedServer,
    script: Value,
    ledger: Option<(PathBuf, File)>,
    input: BufReader<Stdin>,
    output: Vec<u8>,
    /// The calls that wait for the answer to a question, by the question's id.
    asking: HashMap<String, Value>,
    subscribed: bool,
}

fn main() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let flag = |name: &str| {
        args.iter()
            .position(|arg| arg == name)
            .map(|at| args[at + 1].parse::<u16>().expect("a number"))
    };
    let folder = args.first().filter(|arg| !arg.starts_with('-')).map(PathBuf::from);
    let read_script = |folder: &PathBuf| {
        serde_json::from_slice(&std::fs::read(folder.join("script")).expect("a script"))
            .expect("JSON")
    };
    let script: Value = folder.as_ref().map(read_script).unwrap_or_default();
    let usual = WellBehavedServer {
        modern: script["modern"] == true,
        extra_tools: flag("--tools").unwrap_or(0).into(),
    };
    if let Some(port) = flag("--http") {
        let _server = HttpServer::on_port(port, move |request| request.usual(usual));
        loop {
            std::thread::park();
        }
    }
    let open = |path: PathBuf| {
        (path.clone(), File::options().create(true).append(true).open(path).expect("a ledger"))
    };
    let ledger = folder.map(|folder| open(folder.join("ledger")));
    let input = BufReader::with_capacity(1 << 16, io::stdin());
    let mut server = Server {
        usual,
        script,
        ledger,
        input,
        output: Vec::new(),
        asking: HashMap::new(),
        subscribed: false,
    };

    let start = json!({"method": "start", "pid": std::process::id()});
    server.record(&start);
    server.handle(&start);
    while let Some(message) = server.read() {
        server.handle(&message);
    }
    server.handle(&json!({"method": "eof"}));
    server.flush();
}

impl Server {
    fn read(&mut self) -> Option<Value> {
        if !self.input.buffer().contains(&b'\n') {
            self.flush();
        }
        let mut line = Vec::new();
        self.input.read_until(b'\n', &mut line).ok().filter(|length| *length > 0)?;
        let message = serde_json::from_slice(&line).expect("the client sends JSON");
        self.record(&message);
        Some(message)
    }

    fn record(&mut self, entry: &Value) {
        if let Some((_, file)) = &mut self.ledger {
            file.write_all(format!("{entry}\n").as_bytes()).expect("the ledger is written");
        }
    }

    fn send(&mut self, message: &Value) {
        serde_json::to_writer(&mut self.output, message).expect("JSON");
        self.output.push(b'\n');
    }

    fn flush(&mut self) {
        write_out(&std::mem::take(&mut self.output));
    }

    fn handle(&mut self, message: &Value) {
        let method = message["method"].as_str().unwrap_or_default();
        let (Some(turns), Some((ledger, _))) =
            (self.script[method].as_array().cloned(), &self.ledger)
        else {
            return self.act_as_usual(message);
        };
        let seen = std::fs::read_to_string(ledger)
            .expect("the ledger")
            .matches(&format!("\"method\":\"{method}\""))
            .count();
        for step in turns[seen.clamp(1, turns.len()) - 1].as_array().expect("a list of steps") {
            self.flush();
            self.take_step(step, message);
        }
        self.flush();
    }

    #[allow(clippy::exit, clippy::zombie_processes, reason = "misbehaving is this program's job")]
    fn take_step(&mut self, step: &Value, message: &Value) {
        let id = &message["id"];
        let keys = ["result", "error", "raw", "send", "flood", "stderr", "sleep", "exit"];
        let kind = step
            .as_str()
            .or(keys.into_iter().find(|key| step.get(key).is_some()))
            .expect("a known step");
        let (value, number) = (&step[kind], step[kind].as_u64().unwrap_or_default());
        let text = value.as_str().unwrap_or_default();
        match kind {
            "usual" => self.act_as_usual(message),
            "result" => self.send(&self.usual.response(id, value.clone())),
            "error" => self.send(&json!({"jsonrpc": "2.0", "id": id, "error": value})),
            "raw" => {
                self.output.extend(text.replace("$ID", &id.to_string()).chars().map(|c| c as u8))
            }
            "send" => {
                self.output.extend(format!("{value}\n").replace("\"$ID\"", &id.to_string()).bytes())
            }
            "flood" => self.output.resize(self.output.len() + number as usize, b'x'),
            "stderr" => {
                drop(io::stderr().write_all(
                    text.repeat(step["times"].as_u64().unwrap_or(1) as usize).as_bytes(),
                ))
            }
            "sleep" => std::thread::sleep(Duration::from_millis(number)),
            "exit" => std::process::exit(number as i32),
            "await" => while self.read().is_some_and(|message| message.get("method").is_some()) {},
            "spawn" => {
                let child = Command::new("sh")
                    .args(["-c", "trap '' TERM; exec sleep 100"])
                    .stdin(Stdio::null())
                    .spawn();
                self.record(&json!({"method": "spawn", "pid": child.expect("sh starts").id()}));
            }
            other => panic!("unknown step {other}"),
        }
    }

    fn act_as_usual(&mut self, message: &Value) {
        let (id, params, usual) = (&message["id"], &message["params"], self.usual);
        let question = || json!({"method": "elicitation/create", "params": WellBehavedServer::question(&params["arguments"]["text"])});
        match (message["method"].as_str(), params["name"].as_str().unwrap_or_default()) {
            (None, _) => {
                if let Some(call) = self.asking.remove(id.as_str().unwrap_or_default()) {
                    self.send(
                        &usual.response(
                            &call,
                            WellBehavedServer::text(message["result"].to_string()),
                        ),
                    );
                }
            }
            _ if id.is_null() => {}
            (Some("subscriptions/listen"), _) => {
                self.subscribed = true;
                let params = json!({"_meta": {"io.modelcontextprotocol/subscriptionId": id}, "notifications": params["notifications"]});
                self.send(&json!({"jsonrpc": "2.0", "method": "notifications/subscriptions/acknowledged", "params": params}));
            }
            (Some("tools/call"), "wait") => {
                let pause =
                    Duration::from_millis(params["arguments"]["ms"].as_u64().unwrap_or_default());
                let response = format!("{}\n", usual.respond(message));
                std::thread::spawn(move || {
                    std::thread::sleep(pause);
                    write_out(response.as_bytes());
                });
            }
            (Some("tools/call"), "ask") if usual.modern => {
                let result = match params["inputResponses"].get("form") {
                    Some(answer) => WellBehavedServer::text(answer.to_string()),
                    None => {
                        json!({"resultType": "input_required", "inputRequests": {"form": question()}, "requestState": "asked"})
                    }
                };
                self.send(&usual.response(id, result));
            }
            (Some("tools/call"), "ask") => {
                let key = format!("question-{id}");
                self.send(&json!({"jsonrpc": "2.0", "id": key, "method": "elicitation/create", "params": question()["params"]}));
                self.asking.insert(key, id.clone());
            }
            (method, tool) => {
                if (method, tool) == (Some("tools/call"), "grow") {
                    self.usual.extra_tools += 1;
                    for _ in 0..if usual.modern && !self.subscribed { 0 } else { 5 } {
                        self.send(&json!({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}));
                    }
                }
                self.send(&usual.respond(message));
            }
        }
    }
}

fn write_out(bytes: &[u8]) {
    let mut stdout = io::stdout().lock();
    let _ = stdout.write_all(bytes).and_then(|()| stdout.flush());
}

//! QuickJS on a thread of its own, with no way out but its messages.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

use rquickjs::context::EvalOptions;
use rquickjs::function::IntoArgs;
use rquickjs::{Context, Ctx, Error, FromJs, Function, Object, Runtime, Value};

use crate::Limits;
use crate::protocol::{STOP, Start};

const PRELUDE: &str = concat!(
    "((send, pageSource) => { 'use strict';",
    include_str!("../js/json.js"),
    include_str!("../js/host.js"),
    "return connect(send, pageSource); })"
);
/// Compiled at its first use, since that takes a tenth of a short script's time.
const PAGE: &str =
    concat!("'use strict';", include_str!("../js/page.js"), "return createPage(call);");

/// For what runs between two of the engine's checks of its stack.
const SPARE_STACK: usize = 2 << 20;
/// What the prelude needs, with room to say that a script needs more.
const LEAST_MEMORY: usize = 1 << 20;
const LEAST_STACK: usize = 128 << 10;

const OUT_OF_MEMORY: &str = r#"{"Failed": {"message": "", "limit": "Memory"}}"#;

/// Dropping this ends the script.
pub(crate) struct Engine {
    inbox: mpsc::Sender<String>,
    is_stopped: Arc<AtomicBool>,
}

impl Engine {
    /// Runs the script. `send` may block, and is dropped when the thread ends.
    pub(crate) fn spawn(
        mut start: Start,
        send: impl Fn(String) + Send + 'static,
    ) -> io::Result<Self> {
        start.memory = start.memory.max(LEAST_MEMORY);
        start.stack = start.stack.clamp(LEAST_STACK, Limits::MAX_STACK);
        let ((inbox, replies), is_stopped) = (mpsc::channel(), Arc::new(AtomicBool::new(false)));
        let stop = is_stopped.clone();
        std::thread::Builder::new().stack_size(start.stack + SPARE_STACK).spawn(move || {
            let send = std::rc::Rc::new(send);
            let from_script = send.clone();
            let _ = run(&start, &replies, stop, move |message| from_script(message));
            // The host reads this only if the script had no memory left to say how it ended.
            send(OUT_OF_MEMORY.into());
        })?;
        Ok(Self { inbox, is_stopped })
    }

    pub(crate) fn send(&self, message: String) {
        self.is_stopped.fetch_or(message == STOP, Ordering::Relaxed);
        let _ = self.inbox.send(message);
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.send(STOP.into());
    }
}

/// What `connect` gave, kept where a script cannot reach it.
struct Prelude<'js>(Object<'js>);

impl<'js> Prelude<'js> {
    fn call<T: FromJs<'js>>(
        &self,
        name: &str,
        arguments: impl IntoArgs<'js>,
    ) -> rquickjs::Result<T> {
        self.0.get::<_, Function<'js>>(name)?.call(arguments)
    }
}

fn run(
    start: &Start,
    replies: &mpsc::Receiver<String>,
    stop: Arc<AtomicBool>,
    send: impl Fn(String) + 'static,
) -> rquickjs::Result<()> {
    let runtime = Runtime::new()?;
    runtime.set_memory_limit(start.memory);
    runtime.set_max_stack_size(start.stack);
    let is_stopped = stop.clone();
    runtime.set_interrupt_handler(Some(Box::new(move || is_stopped.load(Ordering::Relaxed))));
    runtime.set_host_promise_rejection_tracker(Some(Box::new(
        |ctx, promise, reason, is_handled| {
            let rejected = ctx.userdata::<Object<'_>>().map(|prelude| Prelude(prelude.clone()));
            if rejected
                .is_some_and(|it| it.call::<()>("rejected", (promise, reason, is_handled)).is_err())
            {
                ctx.catch();
            }
        },
    )));
    Context::full(&runtime)?.with(|ctx| {
        let connect: Function<'_> = ctx.eval(PRELUDE)?;
        let prelude = Prelude(connect.call((Function::new(ctx.clone(), send)?, PAGE))?);
        ctx.store_userdata(prelude.0.clone()).map_err(|_| Error::Unknown)?;
        match run_script(&ctx, &prelude, start, replies, &stop) {
            Err(Error::Exception) => prelude.call("fail", (ctx.catch(),)),
            other => other,
        }
    })
}

fn run_script<'js>(
    ctx: &Ctx<'js>,
    prelude: &Prelude<'js>,
    start: &Start,
    replies: &mpsc::Receiver<String>,
    stop: &AtomicBool,
) -> rquickjs::Result<()> {
    let mut options = EvalOptions::default();
    (options.strict, options.filename) = (false, Some("script".into()));
    // On the first line, so that each line keeps its number.
    let comment = if start.source.starts_with("#!") { "//" } else { "" };
    let source = format!("(async function () {{ {comment}{}\n}})", start.source);
    let script: Value<'js> = ctx.eval_with_options(source, options).map_err(|error| {
        if let Some(thrown) = matches!(error, Error::Exception).then(|| ctx.catch()) {
            let imports = start.source.lines().any(|line| line.starts_with("import "));
            let hint =
                imports.then_some("a script has no modules; tools and page are there already");
            let _ = thrown
                .as_object()
                .map(|thrown| thrown.set("code", "syntax").and(thrown.set("hint", hint)));
            return ctx.throw(thrown);
        }
        error
    })?;
    prelude.call::<()>("start", (script, &*start.args))?;
    loop {
        if let Err(error) = ctx.drain_jobs() {
            return Err(ctx.throw(error.into_value(ctx)?));
        }
        if stop.load(Ordering::Relaxed) || prelude.call("hasEnded", ())? {
            return Ok(());
        }
        match replies.recv() {
            Ok(reply) if reply != STOP => prelude.call::<()>("deliver", (reply,))?,
            _ => return Ok(()),
        }
    }
}

//! `browser …` against Chromium, on pages served from loopback.

mod actions;
mod appearance;
mod cloud;
mod content;
mod dialogs;
mod drivers;
mod faults;
mod fields;
mod forms;
mod gestures;
mod guards;
mod input;
mod logins;
mod models;
mod navigation;
mod reading;
mod refs;
mod requests;
mod scripts;
mod sessions;
mod targets;

use hermes_testkit::{Home, HttpServer, Run, ref_in, site};

fn home() -> Home {
    Home::new(env!("CARGO_BIN_EXE_hermes-tools"))
}

/// A browser on the first of some pages.
struct Visit {
    home: Home,
    site: HttpServer,
}

impl Visit {
    fn to(page: &str) -> Self {
        Self::with(home(), &[("/", page)])
    }

    fn with(home: Home, pages: &[(&str, &str)]) -> Self {
        let visit = Self { home, site: site(pages) };
        visit.open(pages[0].0).ok();
        visit
    }

    fn open(&self, path: &str) -> Run {
        self.run(&["navigate", &self.site.url(path)])
    }

    fn run(&self, args: &[&str]) -> Run {
        self.home.browser(args)
    }

    /// The transcripts of several commands, with the site's address as `SITE`.
    fn show(&self, commands: &[&[&str]]) -> String {
        let transcripts: String = commands.iter().map(|args| self.run(args).to_string()).collect();
        let address = self.site.url("");
        let other = address.replace("127.0.0.1", "localhost");
        transcripts.replace(&address, "SITE").replace(&other, "OTHER_SITE")
    }

    /// The whole snapshot, without the line that has the address.
    #[track_caller]
    fn page(&self) -> String {
        let snapshot = self.run(&["snapshot", "--budget", "0"]).ok();
        snapshot.split_once('\n').unwrap_or_default().1.to_owned()
    }

    #[track_caller]
    fn refs<const N: usize>(&self, names: [&str; N]) -> [String; N] {
        let controls = self.run(&["snapshot", "--interactive", "--budget", "0"]).ok();
        names.map(|name| ref_in(&controls, name))
    }

    #[track_caller]
    fn eval(&self, script: &str) -> String {
        self.run(&["console", script]).ok().trim_end().to_owned()
    }

    fn active_tab(&self) -> String {
        let tabs = self.run(&["tabs"]).ok();
        tabs.lines().find_map(|line| line.strip_prefix("* ")?.split(' ').next()).unwrap().to_owned()
    }

    /// Runs a command that must fail with `code` and say `words`.
    #[track_caller]
    fn refuses(&self, args: &[&str], code: i32, words: &str) {
        assert_fails(&self.run(args), code, words);
    }

    /// Runs a command that must succeed and say `words`.
    #[track_caller]
    fn says(&self, args: &[&str], words: &str) {
        let run = self.run(args);
        assert!(run.code == 0 && run.stdout.contains(words), "expected {words:?} from\n{run}");
    }
}

#[track_caller]
fn assert_fails(run: &Run, code: i32, words: &str) {
    assert!(
        run.code == code && run.stderr.contains(words),
        "expected {code} and {words:?} from\n{run}"
    );
}

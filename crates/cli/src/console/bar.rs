//! The progress bar, on the last line of a terminal.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hermes_tool_registry::Progress;

use super::escape::escape_controls;
use super::stream::Stream;

const REDRAW_EVERY: Duration = Duration::from_millis(50);
const WIDTH: usize = 24;

#[derive(Default)]
pub(super) struct Bar {
    /// When it was drawn, while it is on the screen.
    drawn: Option<Instant>,
    /// Whoever needs the line holds a clone.
    hiders: Arc<()>,
}

impl Bar {
    pub(super) fn hide(&self) -> Arc<()> {
        self.hiders.clone()
    }

    pub(super) fn draw(&mut self, progress: &Progress, terminal: &Stream) {
        let is_fresh = self.drawn.is_some_and(|time| time.elapsed() < REDRAW_EVERY);
        if is_fresh || Arc::strong_count(&self.hiders) > 1 {
            return;
        }
        self.drawn = Some(Instant::now());
        let done = progress.done;
        let gauge = match progress.total.filter(|total| *total > 0.0) {
            Some(total) => {
                let filled = ((done / total).clamp(0.0, 1.0) * WIDTH as f64) as usize;
                format!("[{:-<WIDTH$}] {done}/{total}", "#".repeat(filled))
            }
            None => format!("[{done}]"),
        };
        let message = escape_controls(progress.message.as_deref().unwrap_or_default())
            .replace(['\n', '\t'], " ");
        let room = terminal.width().saturating_sub(1);
        let line: String = format!("{gauge} {message}").chars().take(room).collect();
        terminal.write(format!("\r{line}\x1b[K").as_bytes());
    }

    pub(super) fn clear(&mut self, terminal: &Stream) {
        if self.drawn.take().is_some() {
            terminal.write(b"\r\x1b[K");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hidden_bar_is_not_drawn() {
        let (screen, terminal) = std::io::pipe().unwrap();
        let (mut bar, terminal) = (Bar::default(), Stream::new(terminal.into()));
        let hidden = bar.hide();
        bar.draw(&Progress::new(1.0, None, None), &terminal);
        drop(hidden);
        bar.draw(&Progress::new(2.0, None, None), &terminal);
        drop(terminal);
        assert_eq!(std::io::read_to_string(screen).unwrap(), "\r[2] \x1b[K");
    }
}

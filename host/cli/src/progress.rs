//! Progress bars, which show only on a terminal.

use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use toolcrib::escape_controls;
use toolcrib::market::Event;

use crate::report::warn;

/// The bar of the download under way.
#[derive(Clone, Default)]
pub(crate) struct Downloads(Arc<Mutex<Option<(String, ProgressBar)>>>);

impl Downloads {
    pub(crate) fn show(&self, event: Event<'_>) {
        match event {
            Event::Download { what, done, total } => {
                let mut current = self.0.lock();
                current.take_if(|(known, _)| known != what).iter().for_each(|(_, bar)| bar.finish_and_clear());
                let (_, bar) = current.get_or_insert_with(|| {
                    let template = match total {
                        Some(_) => "[{bar:24}] {bytes}/{total_bytes} {wide_msg}",
                        None => "{spinner} {bytes} {wide_msg}",
                    };
                    (what.to_owned(), bar(total, template, what))
                });
                bar.set_position(done);
            }
            Event::Warning(warning) => {
                self.clear();
                warn(warning);
            }
            _ => {}
        }
    }

    pub(crate) fn clear(&self) {
        self.0.lock().take().iter().for_each(|(_, bar)| bar.finish_and_clear());
    }
}

/// Does `work` for each pack, named and sized, under a bar that advances by their sizes. The compiler says
/// nothing of how far it is with one, so a spinner and a clock show that it is at work.
pub(crate) fn compiling<T, E>(packs: &[(String, u64, T)], work: impl Fn(&T) -> Result<(), E>) -> Result<(), E> {
    if packs.is_empty() {
        return Ok(());
    }
    let bar = bar(Some(packs.iter().map(|(_, size, _)| size).sum()), "[{bar:24}] {spinner} {elapsed} {wide_msg}", "");
    bar.enable_steady_tick(Duration::from_millis(100));
    let done = packs.iter().zip(1..).try_for_each(|((name, size, pack), place)| {
        bar.set_message(format!("compiling {name} ({place} of {})", packs.len()));
        work(pack).map(|()| bar.inc(*size))
    });
    bar.finish_and_clear();
    done
}

fn bar(total: Option<u64>, template: &str, message: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = total.map_or_else(ProgressBar::no_length, ProgressBar::new);
    bar.with_style(style.progress_chars("=> ")).with_message(escape_controls(message).into_owned())
}

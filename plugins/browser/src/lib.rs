//! The `browser` pack: Chromium, driven over its DevTools pipe.

mod act;
mod address;
mod browser;
mod check;
mod chromium;
mod input;
mod journal;
mod render;
mod serve;
mod snapshot;
mod tabs;
mod view;
mod wire;

use std::cell::RefCell;

use toolcrib_sdk::{Error, Output, Result};

use browser::Browser;

toolcrib_sdk::pack!(Pack);

struct Pack;

thread_local! {
    /// The browser that `check` and `act` share.
    static OPEN: RefCell<Option<Browser>> = const { RefCell::new(None) };
}

impl Tools for Pack {
    fn check(args: CheckArgs) -> Result<Output> {
        check::check(&args)
    }

    fn act(args: ActArgs) -> Result<Output> {
        act::act(&args)
    }

    fn render(args: RenderArgs) -> Result<Output> {
        render::render(&args)
    }

    fn serve(args: ServeArgs) -> Result<Output> {
        serve::serve(&args)
    }
}

/// Works in the shared browser for at most `seconds`. Only work that `opens` a page can start one.
fn with_browser(opens: bool, seconds: f64, work: impl FnOnce(&mut Browser) -> Result<Output>) -> Result<Output> {
    let mut browser = match OPEN.take() {
        Some(browser) if !opens || browser.is_alive() => browser,
        _ if opens => Browser::start()?,
        _ => return Err(no_page()),
    };
    browser.allow(seconds);
    let outcome = work(&mut browser);
    let outcome = browser.conclude(outcome);
    OPEN.set(browser.is_alive().then_some(browser));
    outcome
}

fn no_page() -> Error {
    Error::not_found("No page is open. Give a `url` or a `path` to browser_check, or to browser_act's `launch`.")
}

/// Without the spaces around it.
fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim)
}

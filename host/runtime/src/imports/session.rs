//! `toolcrib:pack/session`.

use std::sync::atomic::Ordering::Relaxed;

use wasmtime::Result;

use super::bindings::toolcrib::pack::session as api;
use super::{Fault, wit};
use crate::guest::Context;
use crate::{Image, Output, pipeline};

/// What a log line costs beyond its text.
const LINE_OVERHEAD: usize = 64;

impl api::Host for Context {
    fn id(&mut self) -> Result<String> {
        Ok(self.frame().session().id().to_owned())
    }

    fn mode(&mut self) -> Result<String> {
        Ok(self.frame().mode().name().to_owned())
    }

    fn mode_named(&mut self, name: String) -> Result<String, Fault> {
        Ok(self.frame().session().host().config().mode_named(&name)?.name().to_owned())
    }

    fn output_cap(&mut self) -> Result<u32> {
        Ok(u32::try_from(self.frame().output_cap()).unwrap_or(u32::MAX))
    }

    fn approved(&mut self) -> Result<bool> {
        Ok(self.frame().approved.load(Relaxed))
    }

    fn patience(&mut self) -> Result<Option<u64>> {
        Ok(self.frame().top.patience.and_then(|time| time.as_millis().try_into().ok()))
    }

    fn progress(&mut self, message: String, done: u64, total: Option<u64>) -> Result<()> {
        self.frame().report_progress(message, done, total);
        Ok(())
    }

    fn log(&mut self, level: api::Level, mut message: String) -> Result<()> {
        self.printed.count(message.len() + LINE_OVERHEAD)?;
        self.frame().session().0.redactor.redact(&mut message);
        let tool = self.frame().name();
        match level {
            api::Level::Debug => tracing::debug!("{tool} logs {message:?}"),
            api::Level::Info => tracing::info!("{tool} logs {message:?}"),
            api::Level::Warn => tracing::warn!("{tool} logs {message:?}"),
            api::Level::Error => tracing::error!("{tool} logs {message:?}"),
        }
        Ok(())
    }

    async fn ask(&mut self, question: String, options: Vec<String>) -> Result<String, Fault> {
        let frame = self.frame().clone();
        Ok(frame.inquire(&question, &options).await?)
    }

    async fn call(&mut self, tool: String, arguments: String) -> Result<wit::Output, Fault> {
        let frame = self.frame().clone();
        let parsed = frame.parse_arguments(&arguments)?;
        Ok(pipeline::call_nested(frame, tool, parsed).await.map_err(Fault::Callee)?.into())
    }
}

impl From<Output> for wit::Output {
    fn from(Output { text, data, images }: Output) -> Self {
        let images = images.into_iter().map(|Image { media_type, bytes }| wit::Image { media_type, bytes });
        Self { text, data, images: images.collect() }
    }
}

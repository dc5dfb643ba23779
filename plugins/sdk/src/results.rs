//! Constructors for what a tool returns.

use serde_json::Value;

use crate::{Error, ErrorKind, Image, Output};

/// The result of a tool or an import.
pub type Result<T, E = Error> = std::result::Result<T, E>;

macro_rules! constructors {
    ($($name:ident => $kind:ident),*) => {$(
        #[doc = concat!("An error of kind [`ErrorKind::", stringify!($kind), "`].")]
        pub fn $name(message: impl Into<String>) -> Self {
            Self::new(ErrorKind::$kind, message)
        }
    )*};
}

impl Error {
    /// An error whose message gives the cause and what to try next.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), data: None }
    }

    constructors!(
        invalid => InvalidArguments,
        not_found => NotFound,
        conflict => Conflict,
        transient => Transient,
        timeout => Timeout,
        limit => Limit,
        failed => Failed
    );

    /// Adds a JSON document for programs.
    #[must_use]
    pub fn with_data(self, data: &Value) -> Self {
        Self { data: Some(data.to_string()), ..self }
    }
}

impl Output {
    /// Adds a JSON document for programs.
    #[must_use]
    pub fn with_data(self, data: &Value) -> Self {
        Self { data: Some(data.to_string()), ..self }
    }

    /// Adds a PNG, JPEG, GIF or WebP picture.
    #[must_use]
    pub fn with_image(mut self, media_type: &str, bytes: Vec<u8>) -> Self {
        self.images.push(Image { media_type: media_type.to_owned(), bytes });
        self
    }
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self { text, data: None, images: Vec::new() }
    }
}

impl From<&str> for Output {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

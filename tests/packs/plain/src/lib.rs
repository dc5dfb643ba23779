//! A component that never heard of Toolcrib, with a function for each kind of WIT type.

#![cfg(target_family = "wasm")]
#![allow(missing_docs, unsafe_code, clippy::disallowed_methods, reason = "generated exports, and a guest's own files")]

use exports::example::shapes::geometry::{self, Drawing};

wit_bindgen::generate!({ path: "wit" });

struct Shapes;

impl Guest for Shapes {
    fn divide(a: f32, b: f32) -> Result<f32, String> {
        if b == 0.0 { Err("cannot divide by zero".to_owned()) } else { Ok(a / b) }
    }

    fn greet(name: Option<String>) -> String {
        format!("Hello, {}", name.as_deref().unwrap_or("world"))
    }

    fn line_count(path: String) -> Result<u32, String> {
        std::fs::read_to_string(path).map(|text| text.lines().count() as u32).map_err(|error| error.to_string())
    }

    fn version() -> u8 {
        1
    }

    fn a_name_that_is_far_too_long_for_any_client_to_take() {}
}

impl geometry::Guest for Shapes {
    type Canvas = Self;

    fn echo(drawing: Drawing) -> Drawing {
        drawing
    }

    fn version() -> String {
        "one".to_owned()
    }
}

impl geometry::GuestCanvas for Shapes {
    fn new() -> Self {
        Self
    }
}

export!(Shapes);

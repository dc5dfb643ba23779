//! The framing of a language server's messages, and of the link to another machine. The input is what arrives.

#![no_main]
#![allow(dead_code, reason = "the modules are included whole")]

#[path = "../../../host/link/src/channel/frames.rs"]
mod link;
#[path = "../../../plugins/code/src/lsp/wire.rs"]
mod lsp;

use futures_util::FutureExt;
use link::{Header, Hello, Welcome};

toolcrib_fuzz::target!(check);

fn check(input: &[u8]) {
    // A message is the same however the pipe divides it.
    if let Ok(Some((message, length))) = lsp::first_message(input) {
        assert!(matches!(lsp::first_message(&input[..length]), Ok(Some(again)) if again == (message, length)));
        for part in [length / 2, length - 1] {
            assert!(matches!(lsp::first_message(&input[..part]), Ok(None)), "{part} bytes were enough");
        }
    }

    if let Some(header) = Header::decode(input) {
        assert_eq!(header.encode(), input[..Header::SIZE]);
    }
    if let Some(Ok(Some(hello))) = Hello::read(&mut &*input).now_or_never() {
        assert!(input.starts_with(&hello.encode()));
    }
    // Whatever a login shell prints first, far's greeting is found, unless the noise has one of its own.
    let (noise, greeting) = (&input[..input.len().min(1 << 16)], Welcome::Accepted(7).encode());
    let welcome = Welcome::read(&mut &[noise, &greeting].concat()[..]).now_or_never().unwrap();
    assert!(matches!(welcome, Ok(Welcome::Accepted(7))) || memchr::memmem::find(noise, b"toolcrib far\n").is_some());
}

//! `toolcrib:pack/http`.

use super::Fault;
use super::bindings::toolcrib::pack::http;
use super::unavailable::{inert, refuse_all};
use crate::guest::Context;
use wasmtime::component::Resource;
type Request = Resource<http::Request>;
type Response = Resource<http::Response>;
impl http::Host for Context {
    refuse_all! { "HTTP":
        fn send(Request) -> Response;
        fn serve(String, Option<u16>) -> http::Site;
        fn sites() -> Vec<http::Site>;
        fn stop_site(String) -> ();
    }
}

impl http::HostRequest for Context {
    inert! {
        fn new(String, String) -> Request = Resource::new_own(0);
        fn header(Request, String, String);
        fn body(Request, Vec<u8>);
        fn body_file(Request, String);
        fn timeout(Request, u64);
        fn max_redirects(Request, u32);
        fn always_ask(Request);
        fn drop(Request);
    }
}

impl http::HostResponse for Context {
    refuse_all! { "HTTP":
        fn read(Response, u32) -> Vec<u8>;
    }

    inert! {
        fn status(Response) -> u16 = 0;
        fn url(Response) -> String = String::new();
        fn headers(Response) -> Vec<(String, String)> = Vec::new();
        fn drop(Response);
    }
}

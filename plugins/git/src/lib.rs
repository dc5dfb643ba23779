//! The git pack: the real git, confined.

toolcrib_sdk::pack!(Pack);

struct Pack;

impl Tools for Pack {
    fn list(_: ListArgs) -> toolcrib_sdk::Result<toolcrib_sdk::Output> {
        Ok("".into())
    }
}

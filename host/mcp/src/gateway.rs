//! Other MCP servers as packs.

use std::sync::Arc;
use toolcrib::*;

/// The user's other MCP servers.
pub struct Gateway(Arc<[NativePack]>);

impl Gateway {
    /// Those in these folders.
    pub fn new(_: &Folders) -> Self {
        Self(Arc::new([]))
    }
}

#[async_trait]
impl Servers for Gateway {
    fn packs(&self) -> Arc<[NativePack]> {
        self.0.clone()
    }
    async fn query(&self, _: &Managing, _: &str, _: Value) -> Result<Value, Error> {
        Err(Error::failed(""))
    }
    async fn change(&self, _: &Managing, _: &str, _: Value, _: bool) -> Result<Value, Error> {
        Err(Error::failed(""))
    }
}

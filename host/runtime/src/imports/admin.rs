//! `toolcrib:pack/admin`.

mod sub_session;

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;
use toolcrib_policy::{AdminArea, Error};
use wasmtime::component::Resource;

use super::bindings::toolcrib::pack::admin as api;
use super::{Fault, wit};
use crate::frame::Frame;
use crate::guest::Context;
use crate::remote::{Blob, Lookup};
use crate::session::{SubAgent, modes, requests};
use crate::{PackInfo, Session, ToolInfo, machines, managing, pipeline, servers};

impl Context {
    /// The session, for a call that holds this area.
    fn admin(&self, area: AdminArea) -> Result<&Session, Fault> {
        self.frame().authority.check_admin(area)?;
        Ok(self.frame().session())
    }

    /// What `here` finds, or for a call on another machine what the user's host does.
    fn look_up<T: DeserializeOwned + Send + 'static>(
        &self,
        lookup: Lookup,
        here: impl FnOnce(&Session) -> Result<T, Error>,
    ) -> Result<T, Fault> {
        let session = self.admin(lookup.area())?;
        Ok(self.frame().upstream().map_or_else(|| here(session), |near| near.look_up(self.frame(), lookup))?)
    }

    /// The call, if it may manage this area.
    fn managed(&self, area: api::Area) -> Result<Arc<Frame>, Fault> {
        match area {
            api::Area::Packs if self.admin(AdminArea::Packs)?.host().0.registry.installed.is_none() => {
                return Err(Error::failed("This host does not use installed packs.").into());
            }
            api::Area::Packs => {}
            api::Area::Servers => _ = self.admin(AdminArea::Servers)?,
            api::Area::Machines => _ = self.admin(AdminArea::Machines)?,
        }
        Ok(self.frame().clone())
    }
}

/// Says what a change would do, and if it `is_confirmed` makes it.
async fn change(
    frame: Arc<Frame>,
    area: api::Area,
    operation: &str,
    arguments: &str,
    is_confirmed: bool,
) -> Result<String, Fault> {
    let answer = match area {
        api::Area::Servers => servers::change(&frame, operation, arguments, is_confirmed).await,
        api::Area::Machines => machines::change(&frame, operation, arguments, is_confirmed).await,
        api::Area::Packs => managing::change(&frame, operation, arguments, is_confirmed).await,
    };
    Ok(answer?.to_string())
}

impl api::Host for Context {
    fn tools(&mut self, pack: Option<String>) -> Result<Vec<api::ToolInfo>, Fault> {
        let session = self.admin(AdminArea::Registry)?;
        let tools = pack.map_or_else(|| Ok(session.tools()), |pack| session.tools_of(&pack))?;
        Ok(tools.into_iter().map(Into::into).collect())
    }

    fn tool(&mut self, name: String) -> Result<api::ToolInfo, Fault> {
        Ok(self.look_up(Lookup::Tool(name.clone()), |session| session.tool(&name))?.into())
    }

    fn packs(&mut self) -> Result<Vec<api::PackInfo>, Fault> {
        let convert =
            |PackInfo { name, version, description, keywords }| api::PackInfo { name, version, description, keywords };
        Ok(self.look_up(Lookup::Packs, |session| Ok(session.packs()))?.into_iter().map(convert).collect())
    }

    fn load(&mut self, pack: String) -> Result<Vec<api::ToolInfo>, Fault> {
        Ok(self.admin(AdminArea::Registry)?.load(&pack)?.into_iter().map(Into::into).collect())
    }

    fn save_output(&mut self, text: String) -> Result<String, Fault> {
        Ok(self.admin(AdminArea::Outputs)?.0.workspace.save_output(&text)?)
    }

    fn pack_asset(&mut self, pack: String, name: String) -> Result<Vec<u8>, Fault> {
        let lookup = Lookup::Asset { pack: pack.clone(), name: name.clone() };
        Ok(self.look_up(lookup, |session| session.usable_pack(&pack)?.copy_of_asset(&name).map(Blob))?.0)
    }

    fn pack_assets(&mut self, pack: String) -> Result<Vec<String>, Fault> {
        let lookup = Lookup::Assets { pack: pack.clone() };
        self.look_up(lookup, |session| session.assets_of(&pack))
    }

    async fn set_mode(&mut self, mode: String, reason: String) -> Result<(), Fault> {
        self.admin(AdminArea::Mode)?;
        let frame = self.frame().clone();
        Ok(modes::change(&frame, &mode, &reason).await?)
    }

    async fn request(&mut self, kind: String, value: String, reason: String) -> Result<(), Fault> {
        self.admin(AdminArea::Mode)?;
        let frame = self.frame().clone();
        Ok(requests::request(&frame, &kind, &value, &reason).await?)
    }

    async fn dispatch(&mut self, tool: String, arguments: String) -> Result<wit::Output, Fault> {
        let (session, arguments) = (self.admin(AdminArea::Dispatch)?.clone(), self.as_arguments(arguments)?);
        let call = pipeline::dispatch(self.frame().clone(), session, tool, arguments);
        Ok(call.await.map_err(Fault::Callee)?.into())
    }

    fn open_session(&mut self) -> Result<Resource<SubAgent>, Fault> {
        self.admin(AdminArea::Dispatch)?;
        let agent = SubAgent::open(self.frame())?;
        Ok(self.handles.push(agent)?)
    }

    async fn query(&mut self, area: api::Area, operation: String, arguments: String) -> Result<String, Fault> {
        let frame = self.managed(area)?;
        let answer = match area {
            api::Area::Servers => servers::query(&frame, &operation, &arguments).await,
            api::Area::Machines => machines::query(&frame, &operation),
            api::Area::Packs => managing::query(&frame, &operation, &arguments).await,
        };
        Ok(answer?.to_string())
    }

    async fn preview(&mut self, area: api::Area, operation: String, arguments: String) -> Result<String, Fault> {
        change(self.managed(area)?, area, &operation, &arguments, false).await
    }

    async fn change(&mut self, area: api::Area, operation: String, arguments: String) -> Result<String, Fault> {
        change(self.managed(area)?, area, &operation, &arguments, true).await
    }

    fn config_file(&mut self, name: String) -> Result<Option<Vec<u8>>, Fault> {
        let here = |session: &Session| crate::trust::document(session, &name);
        let text = match name.contains('/') {
            true => {
                self.admin(AdminArea::Config)?;
                crate::trust::own_document(self.frame(), &name)?
            }
            false => self.look_up(Lookup::Document(name.clone()), here)?,
        };
        Ok(text.map(String::into_bytes))
    }

    fn programs_folder(&mut self) -> Result<String, Fault> {
        self.admin(AdminArea::Programs).map(|_| crate::processes::programs_folder(self.frame()))
    }
}

impl From<ToolInfo> for api::ToolInfo {
    fn from(tool: ToolInfo) -> Self {
        Self {
            name: tool.name.to_string(),
            wire_name: tool.wire_name,
            pack: tool.name.pack().to_owned(),
            description: tool.description,
            tier: tool.tier.to_string(),
            parameters: Value::Object(tool.parameters).to_string(),
            listed: tool.listed,
        }
    }
}

//! Bounds what a component's nested components add up to.
//!
//! wasmtime's compiler goes through a nested component once for each time that it is instantiated, and has no limit
//! on that. Forty of them that each instantiate the next twice fit in a kilobyte, and would never be finished.

use wasmparser::{
    ComponentAlias, ComponentExternalKind as Kind, ComponentInstance, ComponentOuterAliasKind, ComponentTypeRef,
    Parser, Payload,
};
use wasmtime::{Result, ensure};

/// Of sections other than code and custom ones. A component from a real toolchain has some kilobytes.
const MOST_REPEATED: usize = 4 << 20;

#[derive(Default)]
struct Level {
    /// The bytes of its own sections.
    own: usize,
    /// And of those that it instantiates, each time.
    repeated: usize,
    /// The two together, for each component that it defines.
    defined: Vec<usize>,
}

pub(super) fn check(component: &[u8]) -> Result<()> {
    let (mut level, mut outer, mut in_module) = (Level::default(), Vec::new(), false);
    for payload in Parser::new(0).parse_all(component) {
        match payload? {
            Payload::End(_) if in_module => in_module = false,
            _ if in_module => {}
            Payload::CustomSection(_) => {}
            Payload::ModuleSection { .. } => (level.own, in_module) = (level.own + 1, true),
            Payload::ComponentSection { .. } => outer.push(std::mem::take(&mut level)),
            Payload::End(_) => {
                let inner = std::mem::replace(&mut level, outer.pop().unwrap_or_default());
                level.own += 1;
                level.defined.push(inner.own + inner.repeated + 1);
            }
            payload => level.add(payload)?,
        }
    }
    Ok(())
}

impl Level {
    fn add(&mut self, payload: Payload<'_>) -> Result<()> {
        self.own += payload.as_section().map_or(0, |(_, range)| range.len());
        // What one of these stands for would be known only by doing the compiler's work.
        let passes_one_on = match payload {
            Payload::ComponentInstanceSection(instances) => {
                for instance in instances {
                    if let ComponentInstance::Instantiate { component_index, .. } = instance? {
                        self.repeated += self.defined.get(component_index as usize).unwrap_or(&0);
                        ensure!(
                            self.repeated <= MOST_REPEATED,
                            "its nested components are instantiated too many times"
                        );
                    }
                }
                false
            }
            Payload::ComponentImportSection(imports) => imports
                .into_iter()
                .map_while(Result::ok)
                .any(|import| matches!(import.ty, ComponentTypeRef::Component(_))),
            Payload::ComponentExportSection(exports) => {
                exports.into_iter().map_while(Result::ok).any(|export| export.kind == Kind::Component)
            }
            Payload::ComponentAliasSection(aliases) => aliases.into_iter().map_while(Result::ok).any(|alias| {
                matches!(
                    alias,
                    ComponentAlias::InstanceExport { kind: Kind::Component, .. }
                        | ComponentAlias::Outer { kind: ComponentOuterAliasKind::Component, .. }
                )
            }),
            _ => false,
        };
        ensure!(!passes_one_on, "a nested component may be instantiated only where it is defined");
        Ok(())
    }
}

//! WIT types as a manifest's parameters. `values` converts what these describe.

use serde_json::{Map, Value, json};
use wasmparser::PrimitiveValType as Primitive;
use wasmparser::component_types::{ComponentDefinedType as Defined, ComponentFuncTypeId, ComponentValType as Type};
use wasmparser::types::Types;

/// Types refer to each other, so a small component can describe an enormous one.
const MOST_PARTS: usize = 20_000;
/// A name counts as one more part for each so many bytes.
const NAME_BYTES: usize = 32;
const DEEPEST: usize = 16;

/// Why a function cannot be a tool.
type Unfit = &'static str;

pub(super) struct Schema<'a> {
    types: &'a Types,
    parts: usize,
    depth: usize,
}

impl<'a> Schema<'a> {
    pub(super) fn new(types: &'a Types) -> Self {
        Self { types, parts: 0, depth: 0 }
    }

    /// A function's parameters, and a line that describes it.
    pub(super) fn function(&mut self, name: &str, id: ComponentFuncTypeId) -> Result<(Value, String), Unfit> {
        let function = &self.types[id];
        if function.async_ {
            return Err("it is async");
        }
        let params = self.fields(function.params.iter().map(|(name, kind)| (name.to_string(), *kind)))?;
        function.result.map(|result| self.param(result)).transpose()?;
        Ok((params.into(), format!("Call the component's function `{name}`")))
    }

    /// An option may be left out, and everything else is required.
    fn fields(&mut self, fields: impl Iterator<Item = (String, Type)>) -> Result<Map<String, Value>, Unfit> {
        let mut described = Map::new();
        for (name, kind) in fields {
            self.count(&name)?;
            let optional = self.inside_option(kind);
            let mut param = self.param(optional.unwrap_or(kind))?;
            if optional.is_none() {
                param["required"] = true.into();
            }
            described.insert(name, param);
        }
        Ok(described)
    }

    fn cases(&mut self, cases: impl Iterator<Item = (String, Option<Type>)>) -> Result<Value, Unfit> {
        let mut properties = Map::new();
        for (name, payload) in cases {
            self.count(&name)?;
            properties.insert(name, payload.map_or(Ok(json!({ "type": "boolean" })), |kind| self.param(kind))?);
        }
        Ok(json!({ "type": "object", "description": "Give exactly one of these keys", "properties": properties }))
    }

    fn count(&mut self, name: &str) -> Result<(), Unfit> {
        self.parts += 1 + name.len() / NAME_BYTES;
        if self.parts > MOST_PARTS || self.depth == DEEPEST { Err("its types are too large") } else { Ok(()) }
    }

    fn choice(&mut self, names: impl Iterator<Item = String>) -> Result<Value, Unfit> {
        let names: Vec<_> = names.map(|name| self.count(&name).map(|()| name)).collect::<Result<_, _>>()?;
        Ok(json!({ "type": "string", "enum": names }))
    }

    fn inside_option(&self, kind: Type) -> Option<Type> {
        let Type::Type(id) = kind else { return None };
        if let Defined::Option { ty, .. } = self.types[id] { Some(ty) } else { None }
    }

    fn param(&mut self, kind: Type) -> Result<Value, Unfit> {
        self.count("")?;
        self.depth += 1;
        let param = match kind {
            Type::Primitive(kind) => primitive(kind),
            Type::Type(id) => self.defined(&self.types[id]),
        };
        self.depth -= 1;
        param
    }

    fn defined(&mut self, kind: &'a Defined) -> Result<Value, Unfit> {
        let object = |properties| json!({ "type": "object", "properties": properties });
        Ok(match kind {
            Defined::Primitive(kind) => primitive(*kind)?,
            Defined::Enum(names) => self.choice(names.iter().map(ToString::to_string))?,
            Defined::Flags(names) => {
                json!({ "type": "array", "items": self.choice(names.iter().map(ToString::to_string))? })
            }
            Defined::List { element, .. } => json!({ "type": "array", "items": self.param(*element)? }),
            Defined::Record(record) => {
                object(self.fields(record.fields.iter().map(|(name, kind)| (name.to_string(), *kind)))?)
            }
            Defined::Tuple(tuple) => {
                object(self.fields(tuple.types.iter().enumerate().map(|(index, kind)| (format!("val{index}"), *kind)))?)
            }
            Defined::Variant(variant) => {
                self.cases(variant.cases.iter().map(|(name, case)| (name.to_string(), case.ty)))?
            }
            Defined::Result { ok, err, .. } => {
                self.cases([("ok".to_owned(), *ok), ("err".to_owned(), *err)].into_iter())?
            }
            Defined::Option { ty, .. } => {
                let inner = self.param(*ty)?["type"].as_str().unwrap_or_default().to_owned();
                json!({ "type": "any", "description": format!("Null, or a value of type {inner}") })
            }
            Defined::Own(_) | Defined::Borrow(_) => return Err("it takes or returns a resource"),
            _ => return Err("it uses a type from after WASI 0.2"),
        })
    }
}

fn primitive(kind: Primitive) -> Result<Value, Unfit> {
    let integer = |least: i64, most: i64| json!({ "type": "integer", "minimum": least, "maximum": most });
    Ok(match kind {
        Primitive::Bool => json!({ "type": "boolean" }),
        Primitive::S8 => integer(i8::MIN.into(), i8::MAX.into()),
        Primitive::U8 => integer(0, u8::MAX.into()),
        Primitive::S16 => integer(i16::MIN.into(), i16::MAX.into()),
        Primitive::U16 => integer(0, u16::MAX.into()),
        Primitive::S32 => integer(i32::MIN.into(), i32::MAX.into()),
        Primitive::U32 => integer(0, u32::MAX.into()),
        Primitive::S64 => json!({ "type": "integer" }),
        Primitive::U64 => json!({ "type": "integer", "minimum": 0 }),
        Primitive::F32 | Primitive::F64 => json!({ "type": "number" }),
        Primitive::Char => json!({ "type": "string", "min_length": 1, "max_length": 1 }),
        Primitive::String => json!({ "type": "string" }),
        Primitive::ErrorContext => return Err("it uses a type from after WASI 0.2"),
    })
}

//! `{{ params.NAME }}` and `{{ steps.ID.output }}`.

use toolcrib_policy::{Param, ParamType, Params, did_you_mean, quote};
use toolcrib_rfx_plan::{Field, Part, Source, Text};

use crate::node::{Kind, Node, Result};

/// What a placeholder may name at one point of a reflex.
#[derive(Clone, Copy)]
pub(crate) struct Known<'a> {
    pub(crate) params: &'a Params,
    /// The ids of the steps before it.
    pub(crate) steps: &'a [String],
}

impl Known<'_> {
    pub(crate) fn text(self, node: &Node, what: &str) -> Result<Text> {
        let (mut rest, mut parts) = (node.text(what)?, Vec::new());
        while let Some(first) = rest.find("{{") {
            // Of `{{{`, the first brace is the text's own.
            let open = rest.len() - rest[first..].trim_start_matches('{').len() - 2;
            let Some((inside, after)) = rest[open + 2..].split_once("}}") else {
                if ["params.", "steps."].iter().any(|start| rest[open + 2..].trim_start().starts_with(start)) {
                    return Err(node.remark("a `{{` is not closed with `}}`"));
                }
                break;
            };
            let source = self.source(inside.trim()).map_err(|why| node.remark(why))?;
            parts.extend((open > 0).then(|| Part::Literal(rest[..open].to_owned())));
            parts.push(Part::Value(source));
            rest = after;
        }
        parts.extend((!rest.is_empty()).then(|| Part::Literal(rest.to_owned())));
        Ok(parts)
    }

    /// `param` is the parameter that it is for, if that is known.
    pub(crate) fn field(self, node: &Node, param: Option<&Param>) -> Result<Field> {
        Ok(match &node.kind {
            Kind::Scalar { text, .. } => match &self.text(node, "")?[..] {
                [Part::Value(source)] => Field::Whole(source.clone()),
                [] | [Part::Literal(_)] => {
                    let is_text = param.is_some_and(|param| param.kind == ParamType::String) && !node.is_null();
                    Field::Fixed(if is_text { text.as_str().into() } else { node.json() })
                }
                parts => Field::Text(parts.to_vec()),
            },
            Kind::List(items) => {
                let each = items.iter().map(|item| self.field(item, param.and_then(|param| param.items.as_deref())));
                Field::List(each.collect::<Result<_>>()?)
            }
            Kind::Map(entries) => {
                let inner =
                    |key| param.and_then(|param| named(param.properties.as_ref()?, key)).or(param?.values.as_deref());
                let each = entries.iter().map(|entry| match entry.key.contains("{{") {
                    true => Err(entry.value.remark("a key cannot hold a placeholder")),
                    false => Ok((entry.key.clone(), self.field(&entry.value, inner(&entry.key))?)),
                });
                Field::Map(each.collect::<Result<_>>()?)
            }
        })
    }

    /// Whether the author, and not the caller, decides what text it can have.
    pub(crate) fn is_tame(self, source: &Source) -> bool {
        use ParamType::{Boolean, Integer, Number};
        let Source::Param(name) = source else { return false };
        named(self.params, name)
            .is_some_and(|param| param.allowed.is_some() || matches!(param.kind, Integer | Number | Boolean))
    }

    /// Refuses an id that no earlier step has.
    pub(crate) fn check_step(self, id: &str) -> Result<(), String> {
        if self.steps.iter().any(|known| known == id) {
            return Ok(());
        }
        Err(format!(
            "no earlier step has the id {}.{}",
            quote(id),
            did_you_mean(id, self.steps.iter().map(String::as_str))
        ))
    }

    fn source(self, inside: &str) -> Result<Source, String> {
        match inside.split('.').collect::<Vec<_>>()[..] {
            ["params", name] if named(self.params, name).is_some() => Ok(Source::Param(name.to_owned())),
            ["params", name] => {
                let near = did_you_mean(name, self.params.iter().map(|(name, _)| name));
                Err(format!("{} is not among the `properties` of `params`.{near}", quote(name)))
            }
            ["steps", id, "output"] => self.check_step(id).map(|()| Source::Output(id.to_owned())),
            _ => Err(format!(
                "{} is not a placeholder: write `{{{{ params.NAME }}}}` or `{{{{ steps.ID.output }}}}`",
                quote(&format!("{{{{ {inside} }}}}"))
            )),
        }
    }
}

pub(crate) fn named<'a>(params: &'a Params, name: &str) -> Option<&'a Param> {
    params.iter().find(|(known, _)| *known == name).map(|(_, param)| param)
}

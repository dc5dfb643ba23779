//! The config: keys, types and meanings from the source of `Config`, and defaults from its values.
//!
//! It fails on what it cannot describe, so that no key is left out.

use std::collections::BTreeMap;

use serde_json::Value;
use syn::{Attribute, Expr, ExprLit, Field, Fields, GenericArgument, Item, ItemStruct, Lit, PathArguments, Type};
use toolcrib::Config;

use super::{holding, keep_current, one_of, table, tools};
use crate::manual::{files_under, read};

const INTRODUCTION: &str = "\
Every key of `config.toml`. [Configuration](../configuration.md) says where the file is, and which page explains each table.

| Type | Written as |
|---|---|
| size, time | A string with a unit, such as `\"256MiB\"`, `\"1.5GB\"`, `\"30s\"` or `\"10m\"` |
| names | A string or a list of them. Each is exact, or ends in `*` |
| patterns | A list of [path patterns](../configuration.md#paths) |
| scope | Folders or files under the root, not globs. `\".\"` is all of it |
| tool pattern | A tool, a pack, or the start of a name and `*`, as in [rules](../policy.md#rules) |

";

/// One of each table that a config has only if it is written, with nothing but its required keys.
const OPTIONAL_TABLES: &str = "
[[hooks]]
command = ''
when = 'before'
[modes.auto]
[model]
url = ''
name = ''
[packs.fs]
";

/// What a user calls each type that is not an enum or a table.
const WORDS: &[(&[&str], &str)] = &[
    (&["bool"], "boolean"),
    (&["usize", "u8", "u16", "u32", "u64", "FormatOne"], "integer"),
    (&["NonZeroUsize", "NonZeroU8", "NonZeroU16", "NonZeroU32", "NonZeroU64"], "integer, from 1"),
    (&["String"], "string"),
    (&["PathBuf"], "path"),
    (&["Size"], "size"),
    (&["Span"], "time"),
    (&["NameSet"], "names"),
    (&["Patterns"], "patterns"),
    (&["Scope"], "scope"),
    (&["ToolPattern"], "tool pattern"),
    (&["Mode"], "mode"),
    (&["Value"], "any"),
];

/// The policy crate's structs and enums, by name.
struct Source(BTreeMap<String, Item>);

#[test]
fn is_current() {
    let items =
        files_under("host/policy/src", "rs").into_iter().flat_map(|file| syn::parse_file(&read(file)).unwrap().items);
    let source = Source(items.filter_map(|item| Some((public_name(&item)?, item))).collect());
    let defaults = serde_json::json!(Config::parse(OPTIONAL_TABLES.as_bytes()).unwrap());

    let mut page = format!("{INTRODUCTION}## The top level\n\n");
    source.add_table(&mut page, "", source.table("Config").unwrap(), &defaults);
    for manifest in tools::manifests() {
        let settings = table(["Key", "Type", "Default", "Meaning"], &tools::rows("", &manifest.settings));
        if !settings.is_empty() {
            page += &format!("## `[packs.{}.settings]`\n\n{settings}", manifest.name);
        }
    }
    keep_current("config.md", "Config reference", "the types in host/policy and the packs' manifests", &page);
}

impl Source {
    /// Adds a struct's plain keys, and then a section for each table in it.
    fn add_table(&self, page: &mut String, within: &str, whole: &ItemStruct, defaults: &Value) {
        let key = |field: &Field| field.ident.as_ref().unwrap().to_string();
        for saved in defaults.as_object().unwrap().keys() {
            assert!(whole.fields.iter().any(|field| key(field) == *saved), "`{within}{saved}` is no field's name");
        }
        let (mut rows, mut sections) = (Vec::new(), String::new());
        for field in &whole.fields {
            let (key, options) = (key(field), serde_options(&field.attrs));
            let (path, meaning, default) = (format!("{within}{key}"), comment(&field.attrs), &defaults[&key]);
            assert!(!meaning.is_empty(), "`{path}` needs a doc comment, which is its text in the reference");
            let renames = ["rename", "alias", "flatten", "skip", "skip_deserializing"];
            assert!(!options.iter().any(|option| renames.contains(&option.as_str())), "`{path}` may not be its key");

            let (outer, inner) = parts(&field.ty);
            let Some(nested) = self.table(&inner.map_or(outer.clone(), |inner| parts(inner).0)) else {
                let has_default = |options: Vec<String>| options.iter().any(|option| option == "default");
                let is_optional = outer == "Option" || has_default(options) || has_default(serde_options(&whole.attrs));
                let default = if is_optional { shown(default) } else { "required".to_owned() };
                rows.push([format!("`{key}`"), self.words(&field.ty), default, meaning]);
                continue;
            };
            let (heading, default) = match outer.as_str() {
                "Vec" => (format!("[[{path}]]"), default.get(0)),
                "BTreeMap" => (format!("[{path}.NAME]"), default.as_object().and_then(|all| all.values().next())),
                _ => (format!("[{path}]"), Some(default).filter(|default| default.is_object())),
            };
            let default = default.unwrap_or_else(|| panic!("Add the least {heading} to OPTIONAL_TABLES"));
            sections += &format!("## `{heading}`\n\n{meaning}\n\n");
            self.add_table(&mut sections, &format!("{}.", heading.trim_matches(['[', ']'])), nested, default);
        }
        *page += &(table(["Key", "Type", "Default", "Meaning"], &rows) + &sections);
    }

    fn table(&self, name: &str) -> Option<&ItemStruct> {
        let has_words = WORDS.iter().any(|(names, _)| names.contains(&name));
        match self.0.get(name)? {
            Item::Struct(whole) if !has_words && matches!(whole.fields, Fields::Named(_)) => Some(whole),
            _ => None,
        }
    }

    fn words(&self, kind: &Type) -> String {
        let (name, inner) = parts(kind);
        match (name.as_str(), inner, self.0.get(&name)) {
            ("Option", Some(inner), _) => self.words(inner),
            ("Vec" | "BTreeSet", Some(inner), _) => holding("list", &self.words(inner)),
            ("BTreeMap" | "Map", Some(inner), _) => holding("table", &self.words(inner)),
            (.., Some(Item::Enum(choices))) => {
                one_of(choices.variants.iter().map(|variant| variant.ident.to_string().to_lowercase()))
            }
            _ => {
                let known = WORDS.iter().find(|(names, _)| names.contains(&name.as_str()));
                known.unwrap_or_else(|| panic!("Add the type `{name}` to WORDS")).1.to_owned()
            }
        }
    }
}

fn public_name(item: &Item) -> Option<String> {
    let (visibility, name) = match item {
        Item::Struct(item) => (&item.vis, &item.ident),
        Item::Enum(item) => (&item.vis, &item.ident),
        _ => return None,
    };
    matches!(visibility, syn::Visibility::Public(_)).then(|| name.to_string())
}

/// A type's name, and its last argument: `BTreeMap<K, V>` gives `BTreeMap` and `V`.
fn parts(kind: &Type) -> (String, Option<&Type>) {
    let Type::Path(kind) = kind else { panic!("A key's type must be a named one") };
    let last = kind.path.segments.last().unwrap();
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return (last.ident.to_string(), None) };
    let Some(GenericArgument::Type(inner)) = arguments.args.last() else { panic!("`{}` holds no type", last.ident) };
    (last.ident.to_string(), Some(inner))
}

fn comment(attributes: &[Attribute]) -> String {
    let docs = attributes.iter().filter(|attribute| attribute.path().is_ident("doc"));
    let lines = docs.filter_map(|doc| match &doc.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value()),
        _ => None,
    });
    lines.collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The names in `#[serde(default, rename = "a")]`, without their values.
fn serde_options(attributes: &[Attribute]) -> Vec<String> {
    let lists = attributes.iter().filter(|attribute| attribute.path().is_ident("serde"));
    let text = lists.map(|list| list.meta.require_list().unwrap().tokens.to_string()).collect::<Vec<_>>().join(",");
    text.split(',').map(|option| option.split('=').next().unwrap().trim().to_owned()).collect()
}

/// JSON spells these values as TOML does.
fn shown(default: &Value) -> String {
    match default.to_string().as_str() {
        "null" | "[]" | "{}" => String::new(),
        written => format!("`{written}`"),
    }
}

//! `pack.yaml`.

use semver::Version;
use toolcrib_policy::{Error, PackName, quote};

use crate::node::{Node, Remark, Result, Table};
use crate::{PACK_FILE, Sources, yaml};

const KEYS: [&str; 7] = ["rfx", "pack", "version", "description", "author", "icon", "ui"];

pub(crate) struct Header {
    pub(crate) name: PackName,
    pub(crate) version: Version,
    pub(crate) description: String,
}

pub(crate) fn read(sources: &Sources, notices: &mut Vec<String>) -> Result<Header, Error> {
    let named = |name: &str| pack_name(name).map_err(|why| Error::invalid(format!("{why}.")));
    let chosen = sources.name.as_deref().map(named).transpose()?;
    let Some(file) = &sources.pack else {
        let fallback = sources.fallback_name.to_lowercase().replace(['_', ' ', '.'], "-");
        let name = chosen.map_or_else(|| named(&fallback), Ok)?;
        return Ok(Header { description: format!("The reflexes of {name}"), name, version: Version::new(0, 0, 0) });
    };
    let mut remarks = Vec::new();
    let header = yaml::parse(&file.bytes).and_then(|document| from_document(&document, chosen, &mut remarks));
    notices.extend(remarks.iter().map(|remark| file.word(remark)));
    header.map_err(|mistake| file.error(&mistake))
}

fn from_document(document: &Node, chosen: Option<PackName>, remarks: &mut Vec<Remark>) -> Result<Header> {
    let table = Table::of_document(document, PACK_FILE, &KEYS)?;
    let written = table.need("pack")?;
    let name = match chosen {
        Some(name) => name,
        None => pack_name(written.text("`pack`")?).map_err(|why| written.remark(why))?,
    };
    let version = version(table.need("version")?)?;
    let mut description = table.need("description")?.text("`description`")?.trim().to_owned();
    if let Some(author) = table.get("author") {
        description += &format!(" (by {})", author.text("`author`")?.trim());
    }
    for entry in ["icon", "ui"].into_iter().filter_map(|key| table.entry(key)) {
        remarks.push(Remark::new(entry.line, format!("`{}` is for Cerveau's panel, and is not shown", entry.key)));
    }
    Ok(Header { name, version, description })
}

fn pack_name(text: &str) -> Result<PackName, String> {
    let why = match text.parse::<PackName>() {
        Ok(name) if !name.is_reserved() => return Ok(name),
        Ok(name) => format!("`{name}` is the name of a built-in pack"),
        Err(error) => error.message,
    };
    Err(format!("{why}. Choose another, in {PACK_FILE} or with `pack import --name`"))
}

/// `1.2` and `v1` have one plain reading.
fn version(node: &Node) -> Result<Version> {
    let text = node.text("`version`")?;
    let mut completed = ["", ".0", ".0.0"].into_iter().map(|rest| format!("{}{rest}", text.trim_start_matches('v')));
    completed
        .find_map(|text| text.parse().ok())
        .ok_or_else(|| node.remark(format!("{} is not a version: write it like 1.2.0", quote(text))))
}

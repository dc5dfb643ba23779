//! `sbom.generate` and `sbom.convert`.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use toolcrib_inventory::Inventory;
use toolcrib_inventory::sbom::{self, Format, Lost};
use toolcrib_kit::{counted, extension, text};
use toolcrib_sdk::workspace::{self, Changeset, Expect};
use toolcrib_sdk::{Error, ErrorKind, Output, Result, Value, json};

use crate::load::{self, shown};
use crate::{ConvertArgs, ConvertFormat, GenerateArgs, GenerateFormat};

/// Of the files that were read, and of the kinds of thing that were lost.
const MOST_NAMED: usize = 20;

pub fn generate(args: GenerateArgs) -> Result<Output> {
    let format = match args.format {
        Some(GenerateFormat::Cyclonedx) => Format::CycloneDx16,
        Some(GenerateFormat::Cyclonedx15) => Format::CycloneDx15,
        Some(GenerateFormat::Spdx) => Format::Spdx23,
        None => named_by(&args.output).unwrap_or(Format::CycloneDx16),
    };
    let mut inventory = load::load(&args.path)?;
    if let Some(root) = inventory.components.iter_mut().find(|one| inventory.root.as_ref() == Some(&one.id)) {
        root.rename(args.name.filter(|name| !name.is_empty()), args.version.filter(|version| !version.is_empty()));
    }
    if !args.dev {
        inventory.components.retain(|component| !component.dev);
        let kept: BTreeSet<_> = inventory.components.iter().map(|component| component.id.clone()).collect();
        inventory
            .components
            .iter_mut()
            .flat_map(|one| &mut one.dependencies)
            .for_each(|ids| ids.retain(|id| kept.contains(id)));
        inventory
            .notes
            .push("What a lock marks as only for development is left out. Cargo, Go and pip mark nothing.".to_owned());
    }
    let from = some(inventory.files.iter().map(|path| shown(path)).collect());
    save(&inventory, format, &args.output, &from, Lost::new())
}

pub fn convert(args: &ConvertArgs) -> Result<Output> {
    let path = workspace::stat(&args.path)?.path;
    if workspace::stat(&args.output).is_ok_and(|output| output.path == path) {
        return Err(Error::invalid(
            "A conversion may lose something, so it does not replace its input. Give another `output`.",
        ));
    }
    let document = sbom::read(&path, &load::read(&path)?.1).map_err(|gap| Error::failed(load::told(&gap)))?;
    let format = match args.format {
        Some(ConvertFormat::Cyclonedx) => Format::CycloneDx16,
        Some(ConvertFormat::Cyclonedx15) => Format::CycloneDx15,
        Some(ConvertFormat::Spdx) => Format::Spdx23,
        None => named_by(&args.output).unwrap_or(if document.is_spdx { Format::CycloneDx16 } else { Format::Spdx23 }),
    };
    let from = format!("{} ({})", shown(&path), shown(&document.format));
    save(&document.inventory, format, &args.output, &from, document.lost)
}

fn named_by(output: &str) -> Option<Format> {
    let name = output.rsplit('/').next()?.to_ascii_lowercase();
    let marks = [("spdx", Format::Spdx23), ("cdx", Format::CycloneDx16), ("cyclonedx", Format::CycloneDx16)];
    marks
        .into_iter()
        .filter_map(|(mark, format)| Some((name.rfind(mark)?, format)))
        .max_by_key(|(at, _)| *at)
        .map(|(_, format)| format)
}

/// What must still be there at the commit, and the SBOM that is there now with its time.
fn replaced(output: &str) -> Result<(Expect, Option<(String, String)>)> {
    let (version, text) = match load::read(output) {
        Err(error) if error.kind == ErrorKind::NotFound => return Ok((Expect::Absent, None)),
        read => read?,
    };
    let created = match sbom::read(output, &text) {
        Ok(document) => document.created,
        Err(_) if text.is_empty() => None,
        Err(_) => {
            let message =
                format!("{} is there already, and is no SBOM. Give another `output`, or remove it.", shown(output));
            return Err(Error::conflict(message));
        }
    };
    Ok((Expect::Version(version), created.map(|created| (text, created))))
}

fn save(inventory: &Inventory, format: Format, output: &str, from: &str, mut lost: Lost) -> Result<Output> {
    if matches!(extension(output).as_str(), "xml" | "spdx" | "yaml" | "yml" | "rdf") {
        return Err(Error::invalid(
            "Only JSON is written. Give `output` a name such as sbom.cdx.json or sbom.spdx.json.",
        ));
    }
    let (expected, old) = replaced(output)?;
    // One that differs only in its time is left as it is, so that it can be kept in git.
    let same =
        old.and_then(|(old, created)| Some(sbom::write(inventory, format, &created)).filter(|(new, _)| *new == old));
    let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    let (document, no_room) = same.unwrap_or_else(|| sbom::write(inventory, format, &now));
    lost.extend(no_room);
    let changes = Changeset::new();
    changes.write(output, document.as_bytes(), &expected);
    let id = workspace::commit(changes)?.id;

    let listed: Vec<_> = inventory.components.iter().filter(|one| inventory.root.as_ref() != Some(&one.id)).collect();
    let mut kinds = BTreeMap::<_, usize>::new();
    listed.iter().for_each(|component| *kinds.entry(component.ecosystem.kind()).or_default() += 1);
    let mut counts: Vec<_> = kinds.iter().map(|(kind, count)| format!("{count} {}", shown(kind))).collect();
    let dev = listed.iter().filter(|component| component.dev).count();
    counts.extend((dev > 0).then(|| format!("{dev} only for development")));
    let counts = if counts.is_empty() { String::new() } else { format!(" ({})", some(counts)) };
    let mut said = match &id {
        Some(id) => format!("Wrote {} (change {id})", shown(output)),
        None => format!("{} is up to date", shown(output)),
    };
    said += &format!(": {}, {}{counts}.\nFrom {from}.", format.name(), counted(listed.len(), "component"));
    if !lost.is_empty() {
        said += &format!(
            "\nLost: {}.",
            some(lost.iter().map(|(what, count)| format!("{} ({count})", shown(what))).collect())
        );
    }
    if !inventory.gaps.is_empty() {
        let gaps = counted(inventory.gaps.len(), "gap");
        said += &format!("\nINCOMPLETE, with {gaps}, as the document says too:{}", load::listed(&inventory.gaps));
    }
    said += &text::notes(&inventory.notes.iter().take(MOST_NAMED).map(|note| shown(note)).collect::<Vec<_>>());
    let gaps: Value = inventory.gaps.iter().map(|gap| json!({ "path": gap.path, "reason": gap.reason })).collect();
    Ok(Output::from(said).with_data(&json!({
        "id": id,
        "format": format.name(),
        "components": listed.len(),
        "files": inventory.files,
        "complete": inventory.gaps.is_empty(),
        "gaps": gaps,
        "lost": lost,
    })))
}

fn some(mut names: Vec<String>) -> String {
    let more = names.split_off(names.len().min(MOST_NAMED)).len();
    names.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
}

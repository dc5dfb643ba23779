//! Lock files and SBOMs. Parts: a file's name, its text, and the text of any other file that is asked for.

#![no_main]

use std::collections::BTreeSet;

use toolcrib_inventory::sbom::{self, Format};
use toolcrib_inventory::{Inventory, Purl, from_lock, is_lock};

/// Writing and reading again take many times as long as the parser under test.
const LARGEST_WRITTEN: usize = 8 << 10;

toolcrib_fuzz::target!(check);

fn check(input: &[u8]) {
    let Some([path, text, other]) = toolcrib_fuzz::texts(input) else { return };
    if let Some(purl) = Purl::parse(path) {
        assert_eq!(Purl::parse(&purl.to_string()).map(|again| again.to_string()), Some(purl.to_string()));
    }
    // Only beside the lock, since there is no end to the paths that requirements can include.
    let is_beside = |asked: &str| !other.is_empty() && !asked.contains('/');
    let files =
        |asked: &str| Ok(if asked == path { Some(text.into()) } else { is_beside(asked).then(|| other.into()) });
    let read =
        if is_lock(path) { from_lock(&files, path, "shop") } else { sbom::read(path, text).map(|it| it.inventory) };
    let Ok(inventory) = read else { return };

    let ids: BTreeSet<_> = inventory.components.iter().map(|component| &component.id).collect();
    assert_eq!(ids.len(), inventory.components.len(), "an id is there twice");
    let mut needed = inventory.components.iter().flat_map(|component| component.dependencies.iter().flatten());
    assert!(needed.all(|id| ids.contains(id)), "a dependency leads nowhere");
    if input.len() <= LARGEST_WRITTEN {
        let format = [Format::CycloneDx15, Format::CycloneDx16, Format::Spdx23][input.len() % 3];
        let again = sbom::read("out.json", &sbom::write(&inventory, format, "2026-01-01T00:00:00Z").0).unwrap();
        assert!(packages(&again.inventory).is_superset(&packages(&inventory)), "{format:?} lost a package");
    }
}

fn packages(inventory: &Inventory) -> BTreeSet<String> {
    inventory
        .components
        .iter()
        .filter_map(|component| Some(Purl::parse(component.purl.as_ref()?)?.to_string()))
        .collect()
}

//! The OpenVEX document that an audit reads, and the one that it writes.

use std::collections::BTreeSet;
use std::time::SystemTime;

use toolcrib_inventory::{Inventory, Purl};
use toolcrib_kit::counted;
use toolcrib_kit::text::digest;
use toolcrib_osv::vex::{self, Document, Statement};
use toolcrib_osv::{Ecosystem, Finding, Package};
use toolcrib_sdk::workspace::{self, Changeset, Expect};
use toolcrib_sdk::{Error, ErrorKind, Result, Value};

use super::report::Row;
use super::scope::Scope;
use crate::AuditArgs;
use crate::load::{read, shown};

pub(super) struct Vex {
    /// The purls or IRIs of the project. New statements take the first.
    project: Vec<String>,
    input: Option<Opened>,
    /// With the document that is there already.
    output: Option<(String, Option<Opened>)>,
}

struct Opened {
    document: Document,
    version: String,
}

impl Vex {
    pub(super) fn open(args: &AuditArgs, inventory: &Inventory) -> Result<Self> {
        if let Some(product) = args.product.as_ref().filter(|iri| !iri.contains(':') || iri.contains(' ')) {
            return Err(Error::invalid(format!("product={} is no purl or IRI, as pkg:npm/shop is.", shown(product))));
        }
        let root = inventory.components.iter().find(|one| Some(&one.id) == inventory.root.as_ref());
        let project = args.product.iter().chain(root.and_then(|root| root.purl.as_ref())).cloned().collect();
        let output = match args.vex_output.as_ref().map(|path| (path.clone(), opened(path))) {
            Some((path, Err(error))) if error.kind == ErrorKind::NotFound => Some((path, None)),
            Some((path, earlier)) => Some((path, Some(earlier?))),
            None => None,
        };
        let is_to_be_made = matches!(&output, Some((path, None)) if args.vex.as_ref() == Some(path));
        let input = args.vex.as_deref().filter(|_| !is_to_be_made).map(opened).transpose()?;
        Ok(Self { project, input, output })
    }

    /// Gives each finding its statement, and writes those that have none. Returns notes too.
    pub(super) fn apply<'a>(&'a self, scope: &Scope, findings: &'a [Finding]) -> Result<(Vec<Row<'a>>, Vec<String>)> {
        let row = |finding| Row { finding, statement: self.latest(self.input.as_ref(), scope, finding) };
        let (rows, mut notes): (Vec<Row>, _) = (findings.iter().map(row).collect(), Vec::new());
        let is_spoken_of =
            |finding| self.input.iter().any(|input| input.document.about(finding).any(Statement::sets_aside));
        let missed = rows.iter().filter(|row| row.statement.is_none() && is_spoken_of(row.finding));
        let missed: BTreeSet<String> = missed.map(|row| shown(&row.finding.id)).take(5).collect();
        if !missed.is_empty() {
            let project = self.project.first().map_or("not named, but by `product`".to_owned(), |name| shown(name));
            let ids = Vec::from_iter(missed).join(", ");
            notes.push(format!("The statements on {ids} are for another product or version. This one is {project}."));
        }
        if let Some((path, earlier)) = &self.output {
            notes.push(self.write(path, earlier.as_ref(), scope, &rows)?);
        }
        Ok((rows, notes))
    }

    fn latest<'a>(&self, opened: Option<&'a Opened>, scope: &Scope, finding: &Finding) -> Option<&'a Statement> {
        let is_project = |name: &str| self.project.iter().any(|own| covers(name, own));
        opened?.document.latest(finding, is_project, |name| covers(name, &scope.listed[finding.package].purl))
    }

    fn write(&self, path: &str, earlier: Option<&Opened>, scope: &Scope, rows: &[Row]) -> Result<String> {
        let project = self.project.first().map(String::as_str);
        let statements: Vec<Value> = rows
            .iter()
            .filter(|row| !row.is_set_aside() && self.latest(earlier, scope, row.finding).is_none())
            .map(|row| vex::statement(row.finding, project, &scope.listed[row.finding.package].purl))
            .collect();
        if statements.is_empty() {
            return Ok(format!("{} was not written: no finding lacks a statement.", shown(path)));
        }
        let note = format!("{} has {}, under_investigation.", shown(path), counted(statements.len(), "new statement"));
        let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        let (json, expect) = match earlier {
            Some(Opened { document, version }) => {
                let refusal = |why| Error::invalid(format!("Nothing can be added to {}: {why}.", shown(path)));
                (document.extended(statements, &now).map_err(refusal)?, Expect::Version(version.clone()))
            }
            None => {
                let content = digest(&format!("{now} {}", Value::from(&statements[..])));
                let id = format!("https://openvex.dev/docs/public/vex-{content}");
                (vex::document(&id, statements, &now), Expect::Absent)
            }
        };
        let changes = Changeset::new();
        changes.write(path, format!("{json:#}\n").as_bytes(), &expect);
        workspace::commit(changes).map(|_| note)
    }
}

fn opened(path: &str) -> Result<Opened> {
    let (version, text) = read(path)?;
    let document = Document::parse(&text)
        .map_err(|why| Error::invalid(format!("{} is not valid OpenVEX: {}.", shown(path), shown(&why))))?;
    Ok(Opened { document, version })
}

/// Whether a statement's identifier takes in a component's. A purl's version and qualifiers count where it has them.
fn covers(said: &str, own: &str) -> bool {
    let (Some(said), Some(own)) = (Purl::parse(said), Purl::parse(own)) else {
        return said == own;
    };
    let ecosystem = match own.kind.as_str() {
        "cargo" => Ecosystem::CratesIo,
        "golang" => Ecosystem::Go,
        "pypi" => Ecosystem::PyPi,
        _ => Ecosystem::Npm,
    };
    let name = |purl: &Purl| ecosystem.key(&format!("{} {:?} {}", purl.kind, purl.namespace, purl.name));
    let version = |purl: &Purl| {
        let text = purl.version.clone()?;
        Some(Package::new(ecosystem, &purl.name, &text).map_or(text, |package| package.version))
    };
    name(&said) == name(&own)
        && (said.version.is_none() || version(&said) == version(&own))
        && said.qualifiers.iter().all(|(key, value)| own.qualifiers.get(key) == Some(value))
}

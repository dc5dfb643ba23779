//! OpenVEX documents: what their authors say of a finding, and new statements for them to complete.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::Finding;

const CONTEXT: &str = "https://openvex.dev/ns";
const STATUSES: [&str; 4] = ["not_affected", "affected", "fixed", "under_investigation"];

/// A document, with every field that its author wrote.
pub struct Document {
    json: Value,
    statements: Vec<Statement>,
}

/// What someone says of one vulnerability in some products.
pub struct Statement {
    /// One of OpenVEX's four labels.
    pub status: String,
    /// The justification, or else the impact statement.
    pub reason: Option<String>,
    ids: Vec<String>,
    products: Vec<Product>,
    time: Timestamp,
}

struct Product {
    names: Vec<String>,
    /// None means the whole product, whereas parts that have no purl or IRI match nothing.
    parts: Option<Vec<String>>,
}

impl Document {
    /// The error names the statement that breaks the specification.
    pub fn parse(text: &str) -> Result<Self, String> {
        let json: Value = serde_json::from_str(text).map_err(|error| error.to_string())?;
        if !json["@context"].as_str().is_some_and(|context| context.starts_with(CONTEXT)) {
            return Err(format!("its @context is not {CONTEXT}"));
        }
        let listed = json["statements"].as_array().ok_or("it has no list of statements")?;
        let read = |(at, one)| Statement::read(one, &json).map_err(|why| format!("statement {} {why}", at + 1));
        let statements = listed.iter().enumerate().map(read).collect::<Result<_, _>>()?;
        Ok(Self { json, statements })
    }

    /// The latest statement about a finding. The functions say whether a purl or IRI names the project, and the
    /// finding's package.
    pub fn latest(
        &self,
        finding: &Finding,
        is_project: impl Fn(&str) -> bool,
        is_package: impl Fn(&str) -> bool,
    ) -> Option<&Statement> {
        let covers = |product: &Product| {
            product.names.iter().any(|name| is_project(name) || is_package(name))
                && product.parts.as_ref().is_none_or(|parts| parts.iter().any(|name| is_package(name)))
        };
        self.about(finding).filter(|statement| statement.products.iter().any(covers)).max_by_key(|one| one.time)
    }

    /// The statements about a finding's vulnerability, in whichever product.
    pub fn about<'a>(&'a self, finding: &Finding) -> impl Iterator<Item = &'a Statement> {
        let is_its = |id: &String| finding.ids().any(|known| known.eq_ignore_ascii_case(id));
        self.statements.iter().filter(move |statement| statement.ids.iter().any(is_its))
    }

    /// The next version. The document's own timestamp stays, since its statements inherit it.
    pub fn extended(&self, statements: Vec<Value>, now: &str) -> Result<Value, String> {
        let mut json = self.json.clone();
        if each(&json["statements"]).any(|statement| statement["vulnerability"].is_string()) {
            return Err("it is older than OpenVEX 0.2.0, whose statements would not be valid in it".to_owned());
        }
        let version = json["version"].as_u64().ok_or("its version is not a whole number")?;
        let dated = statements.into_iter().map(|mut statement| {
            statement["timestamp"] = now.into();
            statement
        });
        json["statements"] = each(&self.json["statements"]).cloned().chain(dated).collect();
        json["version"] = version.saturating_add(1).into();
        json["last_updated"] = now.into();
        Ok(json)
    }
}

impl Statement {
    /// Whether it says that there is nothing to do.
    pub fn sets_aside(&self) -> bool {
        matches!(self.status.as_str(), "not_affected" | "fixed")
    }

    /// Before version 0.2.0, vulnerabilities and products were strings, and subcomponents were the statement's.
    fn read(json: &Value, document: &Value) -> Result<Self, String> {
        let status = json["status"].as_str().filter(|status| STATUSES.contains(status));
        let status = status.ok_or_else(|| format!("needs a status among {}", STATUSES.join(", ")))?.to_owned();
        let reason = strings([&json["justification"], &json["impact_statement"]]).into_iter().next();
        if status == "not_affected" && reason.is_none() {
            return Err("is not_affected, and so needs a justification or an impact_statement".to_owned());
        }
        let flaw = &json["vulnerability"];
        let ids = strings([flaw, &flaw["name"]].into_iter().chain(each(&flaw["aliases"])));
        if ids.is_empty() {
            return Err("names no vulnerability".to_owned());
        }
        let names = |one: &Value| strings([one, &one["@id"], &one["identifiers"]["purl"]]);
        let product = |one: &Value| {
            let lists = [&one["subcomponents"], &json["subcomponents"]];
            let parts = lists.into_iter().find(|list| !list.is_null() && **list != json!([]));
            Product { names: names(one), parts: parts.map(|list| each(list).flat_map(names).collect()) }
        };
        let products: Vec<Product> = each(&json["products"]).map(product).collect();
        if products.is_empty() {
            return Err("names no product".to_owned());
        }
        let time = [json, document].into_iter().map(|one| &one["timestamp"]).find(|time| !time.is_null());
        let time = time.and_then(|time| time.as_str()?.parse().ok());
        let time = time.ok_or("needs a timestamp such as 2026-01-31T12:00:00Z, of its own or from the document")?;
        Ok(Self { status, reason, ids, products, time })
    }
}

/// A first version. It needs at least one statement to be valid.
pub fn document(id: &str, statements: Vec<Value>, now: &str) -> Value {
    json!({
        "@context": format!("{CONTEXT}/v0.2.0"),
        "@id": id,
        "author": "Unknown author",
        "timestamp": now,
        "version": 1,
        "tooling": "Toolcrib sbom.audit",
        "statements": statements,
    })
}

/// Says that a finding is under investigation: a matching version does not show that the project is affected.
pub fn statement(finding: &Finding, project: Option<&str>, package: &str) -> Value {
    let product = match project {
        Some(project) => json!({ "@id": project, "subcomponents": [{ "@id": package }] }),
        None => json!({ "@id": package }),
    };
    let mut statement = json!({
        "vulnerability": { "name": finding.id, "aliases": finding.aliases, "description": finding.summary },
        "products": [product],
        "status": "under_investigation",
    });
    if let Some(fix) = finding.fix() {
        statement["status_notes"] = format!("Fixed in {fix}.").into();
    }
    statement
}

fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn strings<'a>(values: impl IntoIterator<Item = &'a Value>) -> Vec<String> {
    values.into_iter().filter_map(Value::as_str).filter(|text| !text.is_empty()).map(str::to_owned).collect()
}

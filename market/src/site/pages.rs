//! The site's HTML.

use maud::{DOCTYPE, Markup, html};
use toolcrib_policy::{Manifest, Tier, ToolSpec, escape_controls};

use super::page_path;
use crate::location::pack_path;
use crate::{Index, Listing, Release, wording};

/// A second guard, should a stranger's text ever become markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; base-uri 'none'";

pub(super) fn front_page(index: &Index) -> String {
    let header = index.header();
    let listings: Vec<_> = index.listings().filter(|listing| !listing.withdrawn).collect();
    let address = header.url.as_deref().map(wording::shell_word);
    let body = html! {
        h1 { (header.name) }
        p.lead { "A market of Toolcrib packs: sandboxed tools for AI coding agents." }
        section #add {
            h2 { "Add this market" }
            pre { code {
                "toolcrib market add " (header.name) " "
                @match &address { Some(address) => (address), None => span #here { "ADDRESS" } }
                " --key " (header.signer.key)
            } }
            p.note { "The key is what you trust, and this page could be wrong about it. Check it with the market's operator." }
        }
        h2 { "Packs" }
        form #search role="search" {
            input #words type="search" name="q" placeholder="Search by name, keyword or tool" aria-label="Search packs" autocomplete="off";
        }
        p #count .note role="status" { (listings.len()) @if listings.len() == 1 { " pack" } @else { " packs" } }
        ul #packs { @for listing in &listings { (card(listing)) } }
    };
    page(header.name.as_str(), "", html! { (body) script src="site.js" defer {} })
}

fn card(listing: &Listing) -> Markup {
    let tools = listing.tools.iter().flat_map(|tool| [tool.name.as_str(), &tool.description]);
    let words: Vec<_> = listing.keywords.iter().map(String::as_str).chain(tools).collect();
    html! {
        li data-name=(listing.name) data-words=(escape_controls(&words.join(" "))) {
            a href=(page_path(listing.name.as_str())) { (listing.name) }
            " " span.version { (listing.version) } " "
            @if let Some(release) = listing.release(&listing.version) { (badge(release.tier)) }
            p { (foreign(&listing.description)) }
        }
    }
}

/// Without the manifest, it has only what the index says.
pub(crate) fn pack_page(listing: &Listing, manifest: Option<&Manifest>) -> String {
    let Listing { name, version, publisher, .. } = listing;
    let body = html! {
        nav { a href="../index.html" { "All packs" } }
        h1 { (name) " " span.version { (version) } }
        p.lead { (foreign(manifest.map_or(&listing.description, |manifest| &manifest.description))) }
        @if listing.withdrawn {
            p.warning { "Every version of this pack has been withdrawn." }
        } @else {
            pre { code { "toolcrib install " (name) @if !version.pre.is_empty() { "@" (version) } } }
            p.note { "First " a href="../index.html#add" { "add this market" } ". You are asked before the pack is granted anything." }
        }
        h2 { "Publisher" }
        p {
            @if let Some(claimed) = &publisher.name { (foreign(claimed)) span.note { ", by its own account" } br; }
            code { (publisher.key) }
        }
        @if let Some(manifest) = manifest { (about(manifest)) }
        h2 { "Versions" }
        div.wide { table {
            thead { tr { th { "Version" } th { "Published" } th { "Tier" } th { "Size" } th { "Status" } } }
            tbody { @for release in &listing.releases { (row(listing, release)) } }
        } }
    };
    page(name.as_str(), "../", body)
}

fn about(manifest: &Manifest) -> Markup {
    html! {
        h2 { "What it asks for" }
        ul { @for sentence in wording::abilities(manifest) { li { (sentence_of(&sentence)) } } }
        @for warning in wording::warnings(manifest) { p.warning { (sentence_of(&warning)) } }
        h2 { "Tools" }
        dl { @for tool in &manifest.tools { (self::tool(tool)) } }
        @if manifest.settings.iter().next().is_some() {
            h2 { "Settings" }
            dl { @for (name, param) in manifest.settings.iter() {
                dt { code { (name) } }
                dd { (foreign(param.description.as_deref().unwrap_or_default())) }
            } }
        }
        @if !manifest.dependencies.is_empty() {
            h2 { "Packs that it needs" }
            ul { @for (name, range) in &manifest.dependencies { li { code { (name) " " (range) } } } }
        }
    }
}

fn tool(tool: &ToolSpec) -> Markup {
    html! {
        dt { code { (tool.name) } " " (badge(tool.tier)) }
        dd {
            p { (foreign(&tool.description)) }
            p.note {
                "It can " (wording::kinds(&tool.capabilities, tool.tier)) "."
                @for (place, (name, param)) in tool.params.iter().enumerate() {
                    @if place == 0 { " Parameters: " } @else { ", " }
                    code { (name) } @if param.required { " (required)" }
                }
            }
        }
    }
}

fn row(listing: &Listing, release: &Release) -> Markup {
    let withdrawn = |how, reason: &str| html! { strong { (how) } @if !reason.is_empty() { ": " (foreign(reason)) } };
    html! {
        tr {
            td { @if release.revoked.is_some() { del { (release.version) } } @else {
                a href={ "../" (pack_path(&release.digest)) } download={ (listing.name) ".wasm" } title=(release.digest) { (release.version) }
            } }
            td { (release.published.get(..10).unwrap_or_default()) }
            td { (badge(release.tier)) }
            td { (wording::size(release.size)) }
            td { @match (&release.revoked, &release.yanked) {
                (Some(reason), _) => (withdrawn("Revoked", reason)),
                (None, Some(reason)) => (withdrawn("Yanked", reason)),
                (None, None) => @if release.version.pre.is_empty() { "Available" } @else { "Pre-release" },
            } }
        }
    }
}

fn badge(tier: Tier) -> Markup {
    html! { span class={ "tier " (tier) } { (tier) } }
}

/// Isolated, so that its direction cannot reorder the text around it.
fn foreign(text: &str) -> Markup {
    html! { bdi { (escape_controls(text)) } }
}

/// One of the host's sentences, with what it has in backticks as code.
fn sentence_of(sentence: &str) -> Markup {
    html! { @for (place, part) in sentence.split('`').enumerate() { @if place % 2 == 1 { code { (part) } } @else { (part) } } }
}

fn page(title: &str, top: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Toolcrib market" }
                link rel="icon" href="data:,";
                link rel="stylesheet" href={ (top) "site.css" };
            }
            body { main { (body) } }
        }
    };
    page.into_string() + "\n"
}

//! Links between the pages, and from them into the checkout.

use std::path::Path;

use pulldown_cmark::{Event, Tag, TagEnd};

use super::{anchor, checkout, files_under, markdown, pages, read};

fn links(page: &str) -> Vec<String> {
    let target = |event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(dest_url.to_string()),
        _ => None,
    };
    markdown(&read(page)).filter_map(target).filter(|link| !link.contains("://")).collect()
}

fn anchors(page: &Path) -> Vec<String> {
    let (text, mut found, mut heading) = (read(page), Vec::new(), String::new());
    for event in markdown(&text) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(words) | Event::Code(words) => heading.push_str(&words),
            Event::End(TagEnd::Heading(_)) => found.push(anchor(&heading)),
            _ => {}
        }
    }
    found
}

#[test]
fn each_leads_to_a_file_and_a_heading() {
    let (mut broken, mut followed) = (Vec::new(), 0);
    for page in pages() {
        for link in links(&page) {
            let (file, fragment) = link.split_once('#').unwrap_or((&link, ""));
            let here = checkout().join(&page);
            let target = if file.is_empty() { here } else { here.with_file_name(file) };
            if !target.exists() || (!fragment.is_empty() && !anchors(&target).iter().any(|known| known == fragment)) {
                broken.push(format!("{page}: {link}"));
            }
            followed += 1;
        }
    }
    assert!(followed > 0 && broken.is_empty(), "These lead nowhere: {broken:#?}");
}

#[test]
fn the_readme_lists_every_page() {
    let listed = links("README.md");
    let missing: Vec<_> = files_under("docs", "md").into_iter().filter(|page| !listed.contains(page)).collect();
    assert!(missing.is_empty(), "Add these to the README's table: {missing:#?}");
}

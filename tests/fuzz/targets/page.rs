//! The page converter. Parts: HTML, which is tried as Markdown too, and a section to ask for.

#![no_main]

use toolcrib_page::{Page, View, declared_charset};

const ADDRESS: &str = "https://docs.example/guide/";
const PART: usize = 200;

toolcrib_fuzz::target!(check);

fn check(input: &[u8]) {
    declared_charset(input);
    let Some([html, section]) = toolcrib_fuzz::texts(input) else { return };
    for page in [Page::from_html(html, ADDRESS), Page::from_markdown(html.to_owned())] {
        let view = View { section: None, address: ADDRESS, start_index: 0, most: PART };
        drop(page.show(&View { section: Some(section), ..view }));
        let total = page.markdown().chars().count();
        if total <= PART {
            let shown = page.show(&view).unwrap();
            let note = shown.strip_prefix(page.markdown()).expect("a short page is shown whole");
            assert!(note.is_empty() || note.contains("too complex"), "{note}");
        }
        // Each part says where the next starts, which is further on, and by no more than was asked for.
        let mut start_index = 0;
        for _ in 0..8 {
            let shown = page.show(&View { start_index, ..view }).unwrap();
            let next = shown.split_once("repeat with start_index=").filter(|_| !html.contains("start_index"));
            let Some((_, next)) = next else { break };
            let next: usize = next.split('.').next().unwrap().parse().unwrap();
            assert!(start_index < next && next <= start_index + PART && next < total, "{start_index} leads to {next}");
            start_index = next;
        }
    }
}

//! Finds packs by words.

use std::borrow::Cow;
use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use toolcrib_policy::PackName;

use crate::{Catalog, Listing};

const MOST_WORDS: usize = 16;

/// The best matches of a search.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Found {
    /// The best first.
    pub hits: Vec<Hit>,
    /// How many there were in all.
    pub total: usize,
    /// Whether no pack has every word, so that these have only some.
    pub partial: bool,
}

/// A pack that matches.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Hit {
    /// The user's name for its market.
    pub market: PackName,
    /// The pack.
    #[serde(flatten)]
    pub listing: Listing,
}

/// The parts of a listing that are searched, without copying them.
#[derive(Deserialize)]
struct Searched<'a> {
    #[serde(default)]
    withdrawn: bool,
    #[serde(borrow)]
    description: Text<'a>,
    keywords: Vec<Text<'a>>,
    tools: Vec<SearchedTool<'a>>,
}

#[derive(Deserialize)]
struct SearchedTool<'a> {
    #[serde(borrow)]
    name: Text<'a>,
    description: Text<'a>,
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Found {
    /// The packs that have every word in their name, keywords, description or tools, or else those that have
    /// the most of them. With no words, that is all packs.
    pub fn among(catalogs: &[&Catalog], query: &str, limit: usize) -> Self {
        let query = query.to_lowercase();
        let words = query.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let words: Vec<_> = words.take(MOST_WORDS).collect();
        let (whole, mut ranked, mut folded) = (words.join("-"), Vec::new(), String::new());
        for catalog in catalogs {
            for (name, line) in catalog.index().into_iter().flat_map(|index| index.lines()) {
                let parsed = str::from_utf8(line).ok().and_then(|line| serde_json::from_str::<Searched>(line).ok());
                let Some(pack) = parsed.filter(|pack| !pack.withdrawn) else { continue };
                let (matched, score) = pack.score(name, &words, &mut folded);
                if (matched > 0 || query.trim().is_empty())
                    && !name.parse().is_ok_and(|name: PackName| name.is_reserved())
                {
                    ranked.push((Reverse((matched, name == whole, score)), name, catalog));
                }
            }
        }
        let most = ranked.iter().map(|(rank, ..)| rank.0.0).max();
        ranked.retain(|(rank, ..)| Some(rank.0.0) == most);
        ranked.sort_by_key(|(rank, name, _)| (*rank, *name));
        let hits = ranked.iter().take(limit).filter_map(|(_, name, catalog)| {
            Some(Hit { market: catalog.name.clone(), listing: catalog.index()?.listing(name)? })
        });
        Self { hits: hits.collect(), total: ranked.len(), partial: most.is_some_and(|most| most < words.len()) }
    }
}

impl Searched<'_> {
    /// How many of the words it has, and how well they are placed.
    fn score(&self, name: &str, words: &[&str], folded: &mut String) -> (usize, usize) {
        let mut best = [0; MOST_WORDS];
        let keywords = self.keywords.iter().map(|word| (&*word.0, 6));
        let tools = self.tools.iter().flat_map(|tool| [(&*tool.name.0, 3), (&*tool.description.0, 1)]);
        for (text, weight) in [(name, 10_usize), (&*self.description.0, 4)].into_iter().chain(keywords).chain(tools) {
            if best[..words.len()].iter().all(|best| *best >= weight) {
                continue;
            }
            folded.clear();
            if text.is_ascii() {
                folded.push_str(text);
                folded.make_ascii_lowercase();
            } else {
                folded.push_str(&text.to_lowercase());
            }
            for (best, word) in best.iter_mut().zip(words).filter(|(_, word)| folded.contains(**word)) {
                let is_whole = folded.split(|c: char| !c.is_alphanumeric()).any(|own| own == *word);
                *best = (*best).max(if is_whole { weight } else { weight.div_ceil(3) });
            }
        }
        (best.iter().filter(|best| **best > 0).count(), best.iter().sum())
    }
}

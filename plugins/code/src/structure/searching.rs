//! `search`.

use toolcrib_kit::counted;
use toolcrib_sdk::{Error, Output, Result, json};
use toolcrib_syntax::Query;

use super::{described, result, with_index};

pub(crate) fn search(query: &str, path: &str, limit: usize) -> Result<Output> {
    with_index(|index, reader| {
        let no_words =
            || Error::invalid("The query has no word to search for. fs.grep finds punctuation and single letters.");
        let (query, scope) = (Query::new(query, &index.lexicon).ok_or_else(no_words)?, index.enter(path)?);
        let notes = index.read(reader, |path| scope.holds(path));
        let mut files = 0;
        let (hits, total) =
            query.rank(index.entries().filter(|(path, _)| scope.holds(path)).inspect(|_| files += 1), limit);
        let each = hits.iter().map(|hit| {
            let (line, mut data) = described(hit.path, &hit.symbol);
            (data["score"], data["words"]) = (json!((f64::from(hit.score) * 10.0).round() / 10.0), json!(hit.words));
            (format!("{line} ({:.1}: {})", hit.score, hit.words.join(" ")), data)
        });
        let (mut lines, hits): (Vec<_>, Vec<_>) = each.unzip();
        if lines.is_empty() {
            lines.push(format!(
                "No definition in {} has any of those words. Try others, or fs.grep.",
                counted(files, "source file")
            ));
        }
        Ok(result(lines, notes, json!({ "hits": hits, "total": total, "files": files })))
    })
}

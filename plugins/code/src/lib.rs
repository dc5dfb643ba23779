//! The `code` pack. `structure` parses and indexes by itself, and `ask` puts what it finds to the model.

mod ask;
mod structure;

use toolcrib_sdk::{Output, Result};

toolcrib_sdk::pack!(Pack);

struct Pack;

impl Tools for Pack {
    fn outline(OutlineArgs { path, depth }: OutlineArgs) -> Result<Output> {
        structure::outline(&path, depth.map(count))
    }

    fn map(MapArgs { path }: MapArgs) -> Result<Output> {
        structure::map(&path)
    }

    fn symbol(SymbolArgs { name, path, limit }: SymbolArgs) -> Result<Output> {
        structure::symbol(&name, &path, count(limit))
    }

    fn callers(CallersArgs { name, path, limit }: CallersArgs) -> Result<Output> {
        structure::callers(&name, &path, count(limit))
    }

    fn search(SearchArgs { query, path, limit }: SearchArgs) -> Result<Output> {
        structure::search(&query, &path, count(limit))
    }

    fn ask(AskArgs { question, path }: AskArgs) -> Result<Output> {
        ask::ask(&question, &path)
    }

    fn syntax(SyntaxArgs { path, content }: SyntaxArgs) -> Result<Output> {
        structure::syntax(&path, &content)
    }
}

fn count(number: impl TryInto<usize>) -> usize {
    number.try_into().unwrap_or(usize::MAX)
}

//! The `code` pack. `structure` parses and indexes by itself, `ask` puts what it finds to the model, and `lsp` talks to
//! language servers.

mod ask;
mod lsp;
mod structure;

use toolcrib_sdk::{Error, Output, Result, json};

use self::lsp::{Relation, Target};

toolcrib_sdk::pack!(Pack);

struct Pack;

/// A name has few definitions, so those tools take no `limit`.
const MOST_DEFINITIONS: usize = 100;

/// The place in a tool's arguments, each of which has a type of its own.
macro_rules! target {
    ($args:ident) => {
        Target { path: $args.path, line: count($args.line), column: $args.column.map(count), symbol: $args.symbol }
    };
}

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

    fn definition(args: DefinitionArgs) -> Result<Output> {
        lsp::related(Relation::Definition, &target!(args), MOST_DEFINITIONS)
    }

    fn references(args: ReferencesArgs) -> Result<Output> {
        lsp::related(Relation::References, &target!(args), count(args.limit))
    }

    fn implementation(args: ImplementationArgs) -> Result<Output> {
        lsp::related(Relation::Implementation, &target!(args), count(args.limit))
    }

    fn type_definition(args: TypeDefinitionArgs) -> Result<Output> {
        lsp::related(Relation::TypeDefinition, &target!(args), MOST_DEFINITIONS)
    }

    fn hover(args: HoverArgs) -> Result<Output> {
        lsp::hover(&target!(args))
    }

    fn highlight(args: HighlightArgs) -> Result<Output> {
        lsp::related(Relation::Highlight, &target!(args), count(args.limit))
    }

    fn completion(args: CompletionArgs) -> Result<Output> {
        lsp::completion(&target!(args), count(args.limit))
    }

    fn signature_help(args: SignatureHelpArgs) -> Result<Output> {
        lsp::signature_help(&target!(args))
    }

    fn symbols(args: SymbolsArgs) -> Result<Output> {
        lsp::symbols(&args.path, args.query.as_deref(), count(args.limit))
    }

    fn calls(args: CallsArgs) -> Result<Output> {
        lsp::calls(&target!(args), args.direction == CallsDirection::Incoming, count(args.limit))
    }

    fn diagnostics(args: DiagnosticsArgs) -> Result<Output> {
        lsp::diagnostics(&Vec::from_iter(args.path.into_iter().chain(args.paths.unwrap_or_default())))
    }

    fn preview(PreviewArgs { path, line, symbol, column, new_name }: PreviewArgs) -> Result<Output> {
        match (new_name, line.map(count)) {
            (Some(name), Some(line)) => {
                lsp::preview_rename(&Target { path, line, column: column.map(count), symbol }, &name)
            }
            (None, None) => lsp::preview_format(&path),
            _ => Err(Error::invalid("Give both `line` and `new_name` for a rename, or neither for formatting.")),
        }
    }

    fn rename(RenameArgs { path, line, symbol, column, new_name }: RenameArgs) -> Result<Output> {
        let arguments = json!({ "path": path, "line": line, "symbol": symbol, "column": column, "new_name": new_name });
        lsp::apply(&arguments, &format!("Renamed to {new_name}"))
    }

    fn format(args: FormatArgs) -> Result<Output> {
        lsp::apply(&json!({ "path": args.path }), "Formatted")
    }

    fn install(args: InstallArgs) -> Result<Output> {
        lsp::install(&args.language)
    }
}

fn count(number: impl TryInto<usize>) -> usize {
    number.try_into().unwrap_or(usize::MAX)
}

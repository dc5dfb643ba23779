//! Tells when a command would run a sample. The sandbox stops one from being executed, but to the kernel an
//! interpreter only reads it.

use super::Walker;
use crate::options::{Options, listed};
use crate::paths::resolve;
use crate::word::{Origin, Word};
use crate::wrappers::{INTERPRETERS, SHELLS};

/// More programs that run the file that is their first operand.
const RUNNERS: &str = ". source bun csh deno dotnet expect ipython java jruby julia ldd lua luajit mono nodejs \
    osascript powershell pypy Rscript tclsh tcsh ts-node tsx valgrind wasmer wasmtime wine wish";
/// How the names of loaders and emulators start.
const LOADERS: [&str; 4] = ["ld-linux", "ld-musl", "ld.so", "qemu-"];
/// Programs whose `run` does so.
const TOOLCHAINS: &str = "bun deno go uv wasmer wasmtime";

impl Walker<'_> {
    /// Where a word came from, or the bytes of the file that it names.
    pub(super) fn origin_of(&self, word: &Word) -> Origin {
        if !word.is_option() && self.is_sample(word) { Origin::Sample } else { word.origin }
    }

    pub(super) fn runs_a_sample(&self, words: &[Word]) -> bool {
        let Some((program, arguments)) = words.split_first() else { return false };
        // A bare name is looked for on the PATH.
        (program.text.contains('/') && self.is_sample(program))
            || code_files(program.program(), arguments).iter().any(|file| self.is_sample(file))
    }

    fn is_sample(&self, word: &Word) -> bool {
        let path = resolve(&word.text, self.scope.folder.as_deref());
        let inside =
            path.and_then(|path| path.strip_prefix(self.place.root).ok()?.to_str()?.replace('\0', "?").parse().ok());
        inside.is_some_and(|path| self.samples.covers(&path))
    }
}

/// The files that `program` takes for code.
fn code_files(program: &str, arguments: &[Word]) -> Vec<Word> {
    let name = match program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        "" => program,
        unversioned => unversioned,
    };
    let (arguments, is_run) = match arguments.split_first() {
        Some((first, rest)) if first.text == "run" && listed(TOOLCHAINS, name) => (rest, true),
        _ => (arguments, false),
    };
    // The options that give code in place of a file, those that name a file of code, and others that take a value.
    let (inline, files, valued) = match name {
        "awk" | "gawk" | "mawk" => return Options::leading(arguments, "-f -F -v").values("-f").cloned().collect(),
        "make" => return Options::anywhere(arguments, "-f --file -C").values("-f --file -C").cloned().collect(),
        "python" | "pypy" | "ipython" => ("-c -m", "", "-W -X"),
        "node" | "nodejs" | "bun" => ("-e -p --eval --print", "-r --require --import", ""),
        "perl" => ("-e -E", "", "-I"),
        "ruby" | "jruby" => ("-e", "-r", "-I"),
        "php" => ("-r", "-f", "-d"),
        "java" => ("", "--class-path", ""),
        "pwsh" | "powershell" | "fish" => ("-c -Command", "", ""),
        _ if listed(SHELLS, name) => ("-c -n -s", "--rcfile --init-file", "-o -O"),
        _ if is_run || listed(RUNNERS, name) || listed(INTERPRETERS, name) => ("-e", "", ""),
        _ if LOADERS.iter().any(|start| name.starts_with(start)) && name != "qemu-img" => ("", "", "-L"),
        _ => return Vec::new(),
    };
    // Java's long options have one dash, which would be read as a run of letters.
    let spelt =
        |word: &Word| if word.is(&["-cp", "-classpath"]) { Word::literal("--class-path") } else { word.clone() };
    let options = Options::leading(&Vec::from_iter(arguments.iter().map(spelt)), &format!("{files} {valued}"));
    let script = options.operands.first().filter(|file| !options.has(inline) && file.text != "-");
    options.values(files).chain(script).cloned().collect()
}

//! Sees past git's global options.

use crate::options::Options;
use crate::word::Word;

const VALUED: &str = "-C -c --git-dir --work-tree --namespace --config-env --attr-source";
/// Settings that cannot make git run a program.
const INERT: [&str; 6] = ["user.", "color.", "advice.", "log.", "init.defaultbranch=", "core.quotepath="];

pub(crate) struct Git {
    /// The command without its global options.
    pub(crate) plain: Vec<Word>,
    /// The folders of `-C`, in order.
    pub(crate) folders: Vec<Word>,
    /// Whether an option may make it run some other program.
    pub(crate) reconfigured: bool,
    /// The value of an alias that the command itself defines and uses.
    pub(crate) alias: Option<Word>,
}

impl Git {
    pub(crate) fn read(words: &[Word]) -> Option<Self> {
        let (program, arguments) = words.split_first().filter(|(program, _)| program.program() == "git")?;
        let options = Options::leading(arguments, VALUED);
        let alias = options.operands.first().and_then(|name| {
            let key = format!("alias.{}=", name.text);
            options.values("-c").filter_map(|setting| setting.after(&key)).last()
        });
        // An unquoted value may hold the subcommand too.
        let spill = options.values(VALUED).any(|value| value.splits && value.text.contains(crate::word::HOLES));
        Some(Self {
            plain: if options.operands.is_empty() && !spill {
                words.to_vec()
            } else {
                let operands = if options.operands.is_empty() { &[Word::several()][..] } else { &options.operands };
                [std::slice::from_ref(program), operands].concat()
            },
            folders: options.values("-C").cloned().collect(),
            reconfigured: options.has("--config-env --exec-path") || !options.values("-c").all(is_inert),
            alias,
        })
    }

    pub(crate) fn subcommand(&self) -> Option<(&str, &[Word])> {
        self.plain.get(1..)?.split_first().map(|(name, arguments)| (name.text.as_str(), arguments))
    }
}

/// Whether the value of a `-c` is harmless, or only turns something off.
fn is_inert(setting: &Word) -> bool {
    let text = setting.shape.to_lowercase();
    let turns_off = match text.split_once('=') {
        Some(("core.hookspath", folder)) => folder == "/dev/null",
        Some(("core.pager", "cat")) => true,
        Some((key, value)) => value.is_empty() || (value == "false" && !key.ends_with("path")),
        None => false,
    };
    !setting.splits && (turns_off || INERT.iter().any(|key| text.starts_with(key)))
}

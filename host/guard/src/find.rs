//! Reads the arguments of `find`.

use crate::options::listed;
use crate::word::Word;

/// Tests that leave most files out.
const FILTERS: &str = "-name -iname -path -ipath -wholename -regex -iregex -lname -empty -size -newer -newermt -mtime \
    -mmin -atime -amin -ctime -cmin -perm -user -group -inum -samefile -xtype";

pub(crate) struct Find {
    /// What it finds under each starting point.
    pub(crate) found: Vec<Word>,
    pub(crate) deletes: bool,
    /// Those of `-exec` and its kin, with `{}` still in them.
    pub(crate) commands: Vec<Vec<Word>>,
}

impl Find {
    pub(crate) fn read(arguments: &[Word]) -> Self {
        let mut rest = arguments.iter().skip_while(|word| word.is(&["-H", "-L", "-P"])).peekable();
        let mut starts = Vec::new();
        while let Some(start) = rest.next_if(|word| !word.is_option() && !word.is(&["(", "!"])) {
            starts.push(start.clone());
        }
        if starts.is_empty() {
            starts.push(Word::literal("."));
        }
        let (mut deletes, mut filtered, mut negated, mut commands) = (false, false, false, Vec::new());
        while let Some(word) = rest.next() {
            if word.is(&["-exec", "-execdir", "-ok", "-okdir"]) {
                commands.push(rest.by_ref().take_while(|word| !word.is(&[";", "+"])).cloned().collect());
            } else if listed(FILTERS, &word.text)
                || (word.text == "-type" && rest.peek().is_some_and(|kind| !kind.is(&["f", "d"])))
            {
                filtered |= !negated && rest.peek().is_none_or(|pattern| pattern.text != "*");
            }
            deletes |= word.text == "-delete";
            negated = word.is(&["!", "-not"]);
        }
        let under = |start: Word| Word {
            globs: start.globs || !filtered,
            ..Word::likely(format!("{}/{}", start.text, if filtered { "\0" } else { "*" }))
        };
        Self { found: starts.into_iter().map(under).collect(), deletes, commands }
    }
}

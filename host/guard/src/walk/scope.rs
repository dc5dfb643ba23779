//! What a shell is likely to hold at one point of a script.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use crate::Place;
use crate::paths::resolve;
use crate::word::{INHERITED, Word};

#[derive(Clone)]
pub(super) struct Scope {
    /// The working folder, if it is known.
    pub(super) folder: Option<Rc<Path>>,
    /// `$0`, `$1` and so on, if they are known.
    pub(super) arguments: Option<Rc<[Word]>>,
    previous_folder: Option<Rc<Path>>,
    variables: BTreeMap<Rc<str>, Rc<Word>>,
}

impl Scope {
    pub(super) fn new(place: Place<'_>) -> Self {
        let mut scope = Self {
            folder: Some(place.folder.into()),
            arguments: None,
            previous_folder: None,
            variables: BTreeMap::new(),
        };
        // Even when it is not known, it is outside the workspace.
        scope.set("HOME", Word::likely(place.home.map_or("/~".into(), Path::to_string_lossy)));
        scope.set("TMPDIR", Word::unknown());
        scope
    }

    pub(super) fn size(&self) -> usize {
        self.variables.len()
    }

    pub(super) fn set(&mut self, name: &str, value: Word) {
        self.variables.insert(name.into(), Rc::new(value));
    }

    pub(super) fn get(&self, name: &str) -> Word {
        let path = |folder: &Option<Rc<Path>>| folder.as_ref().map(|folder| Word::likely(folder.to_string_lossy()));
        let known = match (name, name.parse::<usize>()) {
            (_, Ok(index)) => self.arguments.as_ref().and_then(|arguments| arguments.get(index).cloned()),
            ("@" | "*", _) => self.arguments.as_ref().and_then(|arguments| arguments.get(1..)).map(Word::joined),
            ("PWD", _) => path(&self.folder),
            ("OLDPWD", _) => path(&self.previous_folder),
            _ => Some(self.variables.get(name).map_or_else(|| Word::likely(INHERITED), |value| Word::clone(value))),
        };
        known.unwrap_or_else(Word::unknown)
    }

    pub(super) fn enter(&mut self, target: &Word) {
        let folder = resolve(&target.text, self.folder.as_deref()).map(Rc::from);
        self.previous_folder = std::mem::replace(&mut self.folder, folder);
    }

    /// Keeps only what is also true of `other`, which began as a copy of this.
    pub(super) fn merge(&mut self, other: &Self) {
        if self.folder != other.folder {
            (self.folder, self.previous_folder) = (None, None);
        }
        for (name, value) in &other.variables {
            if !self.variables.get(name).is_some_and(|own| Rc::ptr_eq(own, value)) {
                self.set(name, Word { origin: value.origin, ..Word::unknown() });
            }
        }
    }
}

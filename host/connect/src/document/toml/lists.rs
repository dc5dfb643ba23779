//! Lists of strings in a TOML file that a person keeps.

use toml_edit::{Array, Item};
use toolcrib_policy::encode_like;

use super::{Document, Key, Leaf, Toml, find, separator, string, text_of};
use crate::encoding;

/// A TOML file whose lists can be edited. Its encoding, its line ends and every comment stay.
///
/// ```
/// let mut file = toolcrib_connect::TomlLists::parse(b"[rules]\r\ndeny = ['web'] # for now\r\n")?;
/// file.push(&["rules", "deny"], "git.push");
/// file.remove(&["rules", "deny"], |entry| entry == "web");
/// assert_eq!(file.to_bytes(), b"[rules]\r\ndeny = [\"git.push\"] # for now\r\n");
/// # Ok::<(), String>(())
/// ```
pub struct TomlLists {
    /// The file as it was read, for its encoding.
    original: Vec<u8>,
    toml: Toml,
}

impl TomlLists {
    /// Reads a file's bytes, or gives the line that is wrong and why.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let toml = encoding::decode(bytes).and_then(|text| Toml::parse(&text));
        let toml = toml.map_err(|wrong| format!("line {}: {}", wrong.line, wrong.cause))?;
        Ok(Self { original: bytes.to_owned(), toml })
    }

    /// The strings in the list at `key`.
    pub fn get(&self, key: &[&str]) -> Vec<&str> {
        let list = find(self.toml.tree.as_item(), key).and_then(Item::as_array);
        list.into_iter().flatten().filter_map(|entry| entry.as_str()).collect()
    }

    /// Adds an entry at the end of the list, which is made, with its table, if there is none.
    pub fn push(&mut self, key: &[&str], entry: &str) {
        match self.list(key) {
            Some(list) => append(list, entry),
            None => self.toml.set(key, Leaf::List(&[entry.to_owned()])),
        }
    }

    /// Takes the `unwanted` entries out of the list.
    pub fn remove(&mut self, key: &[&str], unwanted: impl Fn(&str) -> bool) {
        let Some(list) = self.list(key) else { return };
        for index in (0..list.len()).rev() {
            if list.get(index).and_then(|entry| entry.as_str()).is_some_and(&unwanted) {
                take_out(list, index);
            }
        }
    }

    /// The file as it now is.
    pub fn to_bytes(&self) -> Vec<u8> {
        encode_like(&self.original, &self.toml.render())
    }

    fn list(&mut self, key: Key) -> Option<&mut Array> {
        self.toml.item_mut(key)?.as_array_mut()
    }
}

/// Laid out like the last entry, whose comment stays on that entry's line.
fn append(list: &mut Array, entry: &str) {
    let (mut new, trailing) = (string(entry), text_of(Some(list.trailing())).to_owned());
    let Some(last) = list.iter_mut().last() else { return list.push(new) };
    let tail = text_of(last.decor().suffix()).to_owned() + &trailing;
    let gap = separator(text_of(last.decor().prefix())).to_owned();
    last.decor_mut().set_suffix("");
    let (comments, end) = tail.split_at(tail.rfind('\n').unwrap_or(0));
    let gap = if comments.contains('#') && !gap.contains('\n') { "\n  " } else { &gap };
    new.decor_mut().set_prefix(format!("{}{gap}", comments.trim_end()));
    list.push_formatted(new);
    list.set_trailing(end);
}

/// The comments around an entry are kept in it and in what follows it, so they move there.
fn take_out(list: &mut Array, index: usize) {
    let gone = list.remove(index);
    let is_last = index == list.len();
    let next = list.get(index).map_or(Some(list.trailing()), |next| next.decor().prefix());
    let (before, after) = (text_of(gone.decor().prefix()), text_of(gone.decor().suffix()).to_owned() + text_of(next));
    let between = match after.split_once('\n') {
        Some((rest_of_line, below)) if !rest_of_line.contains('#') => {
            format!("{}\n{below}", before.rsplit_once('\n').map_or("", |(above, _)| above))
        }
        None if is_last && !before.contains('#') => after,
        _ => before.to_owned() + after.trim_start_matches([' ', '\t']),
    };
    match list.get_mut(index) {
        Some(next) => next.decor_mut().set_prefix(between),
        None => list.set_trailing(between),
    }
}

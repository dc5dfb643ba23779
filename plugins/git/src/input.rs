//! Checks a model's values, so that git takes each for what it is meant to be.

use toolcrib_sdk::{Error, Result};

/// A revision or a remote, which git would take for an option if it began with a dash.
pub(crate) fn word<'a>(parameter: &str, value: &'a str) -> Result<&'a str> {
    if value.is_empty() || value.starts_with('-') || value.contains(char::is_control) {
        return Err(Error::invalid(format!(
            "`{parameter}` cannot be {value:?}: give one name, not an option. For other options, run git with exec.run."
        )));
    }
    Ok(value)
}

/// A branch or a tag. In a refspec, `+` would force, `:` delete or redirect, and `*` match many.
pub(crate) fn ref_name<'a>(parameter: &str, value: &'a str) -> Result<&'a str> {
    let is_plain = !word(parameter, value)?.starts_with('+')
        && !value.contains([':', '*', '?', '[', '^', '~', '\\', ' '])
        && !value.contains("@{");
    if is_plain {
        Ok(value)
    } else {
        Err(Error::invalid(format!("`{parameter}` must be a plain name, not {value:?}.")))
    }
}

/// A path in `folder`, which is absolute, as names joined by `/`. Empty for the folder itself.
pub(crate) fn path(folder: &str, given: &str) -> Result<String> {
    let inside = given.strip_prefix(folder).filter(|rest| rest.is_empty() || rest.starts_with('/'));
    let names: Vec<_> = inside.unwrap_or(given).split('/').filter(|name| !matches!(*name, "" | ".")).collect();
    if given.is_empty() || given.contains('\0') || names.contains(&"..") || (inside.is_none() && given.starts_with('/'))
    {
        return Err(Error::invalid(format!(
            "{given:?} is not a path in the repository: write it relative to `repo`, without `..`."
        )));
    }
    Ok(names.join("/"))
}

/// A pathspec, to follow `--`, that matches just this file or folder.
pub(crate) fn pathspec(path: &str) -> String {
    match path {
        "" => ".".to_owned(),
        _ if path.starts_with([':', '-']) || path.contains(['*', '?', '[', '\\']) => format!(":(literal){path}"),
        _ => path.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_neither_options_nor_refspecs() {
        for name in ["", "--force", "+main", ":main", "a:b", "refs/*", "a\nb", "@{-1}"] {
            assert!(ref_name("branch", name).is_err(), "{name}");
        }
        assert!(ref_name("branch", "fix/größe-1.2+x").is_ok());
    }

    #[test]
    fn paths_stay_in_the_folder_and_are_literal() {
        assert_eq!(path("/shop", "/shop/./a//b/").unwrap(), "a/b");
        for given in ["", "../a", "a/../../b", "/shop-old/a", "/etc"] {
            assert!(path("/shop", given).is_err(), "{given}");
        }
        assert_eq!(pathspec("app/[id].ts"), ":(literal)app/[id].ts");
        assert_eq!(pathspec(":(top)a"), ":(literal):(top)a");
    }
}

//! The path of an `oci://` address, by the distribution specification's grammar.

use crate::Digest;

const LONGEST_TAG: usize = 128;

/// `REPOSITORY[:TAG][@DIGEST]`.
pub(crate) struct Reference<'a> {
    /// Empty for a market at the registry's top.
    pub(crate) repository: &'a str,
    pub(crate) tag: Option<&'a str>,
    pub(crate) digest: Option<Digest>,
}

impl<'a> Reference<'a> {
    /// An error goes on from the address.
    pub(crate) fn parse(path: &'a str) -> Result<Self, &'static str> {
        let split = |text: &'a str, mark| text.split_once(mark).map_or((text, None), |(head, tail)| (head, Some(tail)));
        let (named, digest) = split(path.strip_prefix('/').unwrap_or(path), '@');
        let (repository, tag) = split(named, ':');
        if !(repository.split('/').all(is_name) || path.is_empty()) {
            return Err(
                "is not oci://HOST/PATH, with a path in lower case: letters and digits, joined by `.`, `_` or `-`",
            );
        }
        if !tag.is_none_or(is_tag) {
            return Err("has a wrong tag: use up to 128 letters, digits, `_`, `.` and `-`, and write `_` for `+`");
        }
        // One that could not be checked would pin nothing.
        let digest = digest.map(str::parse).transpose();
        let digest = digest.map_err(|_| "has a wrong digest: write `sha256:` and 64 hexadecimal digits")?;
        Ok(Self { repository, tag, digest })
    }
}

fn is_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let joins = |marks: &str| matches!(marks, "." | "_" | "__") || marks.chars().all(|c| c == '-');
    name.starts_with(is_plain) && name.ends_with(is_plain) && name.split(is_plain).all(joins)
}

fn is_tag(tag: &str) -> bool {
    let is_plain = tag.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
    is_plain && (1..=LONGEST_TAG).contains(&tag.len()) && !tag.starts_with(['.', '-'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_specifications_names_tags_and_digests_pass() {
        let (pinned, long) = (format!("/a:1@{}", Digest::of(b"")), format!("/a:{}", "1".repeat(129)));
        for path in ["", "/a", "/a.b/c__d/e---f", "/a:_V1.0-x", &pinned, &long[..long.len() - 1]] {
            assert!(Reference::parse(path).is_ok(), "{path}");
        }
        for path in
            ["/A", "/a//b", "/-a", "/a-", "/a..b", "/a___b", "/a.-b", "/:1", "/a:", "/a:-1", "/a:1+2", "/a:b/c", &long]
        {
            assert!(Reference::parse(path).is_err(), "{path}");
        }
        for path in ["/a@latest", "/a@sha256:abc", &pinned.replace("256", "512")] {
            assert!(Reference::parse(path).is_err_and(|why| why.contains("digest")), "{path}");
        }
    }
}

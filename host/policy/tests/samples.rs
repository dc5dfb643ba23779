//! Who decides where the samples are.

use toolcrib_policy::{Config, Overlay};

/// The patterns in force and the keys that were ignored, and then the patterns once it is trusted.
fn with_workspace(text: &str) -> [String; 3] {
    let user = Config::default();
    let overlay = Overlay::parse(text.as_bytes(), &user).unwrap();
    let ((untrusted, ignored), trusted) = (overlay.untrusted(&user).unwrap(), overlay.trusted(&user).unwrap());
    [untrusted.files.samples.as_slice(), &ignored, trusted.files.samples.as_slice()].map(|list| list.join(" "))
}

#[test]
fn a_workspace_adds_to_the_samples_and_replaces_them_only_if_trusted() {
    assert_eq!(with_workspace("files.hidden = ['a']"), ["/samples", "", "/samples"]);
    assert_eq!(with_workspace("files.samples = []"), ["/samples", "`files.samples`", ""]);
    assert_eq!(with_workspace("files.samples = ['*.exe']"), ["/samples *.exe", "`files.samples`", "*.exe"]);
    assert_eq!(with_workspace("files.samples = ['*.exe', '/samples']"), ["/samples *.exe", "", "*.exe /samples"]);
}

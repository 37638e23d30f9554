//! The modules use each other one way only, as `docs/architecture.md` draws it.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

/// A module may use those in the rows below its own.
const LAYERS: &[&[&str]] = &[
    &["cli"],
    &["acp", "lsp"],
    &["agent"],
    &["tools", "provider"],
    &["mcp", "history"],
    &["process", "skills"],
    &["workspace", "context"],
    &["protocol", "log", "diagnostics"],
    &["config", "chat"],
    &["fs", "net", "rpc", "signals", "text"],
];

/// Uses that the rows would allow, and that are ruled out all the same.
const MUST_NOT_KNOW: &[(&str, &[&str])] = &[
    ("context", &["protocol", "fs"]),
    ("provider", &["protocol", "log", "context", "workspace"]),
    ("mcp", &["protocol", "log", "context", "chat"]),
    ("history", &["protocol", "chat"]),
    ("process", &["protocol", "log", "context", "chat"]),
    ("workspace", &["log", "chat"]),
    ("protocol", &["config", "chat"]),
];

fn sources(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|extension| extension == "rs") => vec![path.to_owned()],
        Err(_) => Vec::new(),
    }
}

/// The first name of each path that starts at `root`, also inside `root{…}`.
fn names_after<'a>(root: &str, source: &'a str) -> BTreeSet<&'a str> {
    let first_word =
        |text: &'a str| text.trim_start().split(|char: char| !char.is_alphanumeric() && char != '_').next().unwrap();
    let mut names = BTreeSet::new();
    for (at, _) in source.match_indices(root) {
        let rest = &source[at + root.len()..];
        names.insert(first_word(rest));
        let mut depth = 0;
        for (at, char) in rest.char_indices() {
            depth += i32::from(char == '{') - i32::from(char == '}');
            match (depth, char) {
                (..=0, _) => break,
                (1, '{' | ',') => _ = names.insert(first_word(&rest[at + 1..])),
                _ => {}
            }
        }
    }
    names.remove("");
    names
}

fn row_of(module: &str) -> Option<usize> {
    LAYERS.iter().position(|row| row.contains(&module))
}

fn may_use(module: &str, used: &str) -> bool {
    let is_ruled_out = MUST_NOT_KNOW.iter().any(|(of, unknown)| *of == module && unknown.contains(&used));
    module == used || (row_of(used) > row_of(module) && !is_ruled_out)
}

#[test]
fn each_module_uses_only_the_layers_below_it() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut faults = Vec::new();
    for path in sources(&folder) {
        let relative = path.strip_prefix(&folder).unwrap();
        let module = Path::new(relative.iter().next().unwrap()).file_stem().unwrap().to_str().unwrap();
        if ["lib", "main"].contains(&module) {
            continue;
        }
        assert!(row_of(module).is_some(), "give {module} its place in LAYERS");
        let source = std::fs::read_to_string(&path).unwrap();
        for used in names_after("crate::", &source).into_iter().filter(|used| !may_use(module, used)) {
            faults.push(format!("{} uses {used}", relative.display()));
        }
    }
    assert_eq!(faults, Vec::<String>::new());
}

#[test]
fn the_check_sees_nested_and_inline_paths() {
    let source = "use crate::{\n    log::{a, b},\n    text,\n};\nfn f() { crate::cli::main(x, y) }";
    assert_eq!(names_after("crate::", source), BTreeSet::from(["cli", "log", "text"]));
    assert!(may_use("agent", "log") && !may_use("lsp", "cli") && !may_use("log", "protocol"));
    assert!(!may_use("context", "protocol") && !may_use("config", "tools"));
}

//! One spelling for each path.

use std::path::{Component, Path, PathBuf};

const MAX_LINK_DEPTH: usize = 40;

/// The absolute path with every link resolved, also where the file or a link's target does not exist yet.
pub fn resolve_links(path: &Path) -> PathBuf {
    let mut links_left = MAX_LINK_DEPTH;
    let base = if path.is_absolute() { PathBuf::new() } else { std::env::current_dir().unwrap_or_default() };
    resolve(&base.join(path), &mut links_left)
}

fn resolve(path: &Path, links_left: &mut usize) -> PathBuf {
    if let Ok(resolved) = dunce::canonicalize(path) {
        return resolved;
    }
    let mut resolved = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = resolved.pop(),
            Component::Prefix(_) | Component::RootDir => resolved.push(component),
            Component::Normal(name) => {
                let next = resolved.join(name);
                resolved = match (dunce::canonicalize(&next), std::fs::read_link(&next)) {
                    (Ok(real), _) => real,
                    (_, Ok(target)) if *links_left > 0 => {
                        *links_left -= 1;
                        resolve(&resolved.join(target), links_left)
                    }
                    _ => next,
                };
            }
        }
    }
    resolved
}

//! Reads from the source which module uses which. Unit tests do not count.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use syn::{UseTree, visit::Visit};

/// Its path from the crate's root.
pub type Module = Vec<String>;

/// Each pair is a module, and one that defines something that it uses.
pub type Imports = BTreeSet<(Module, Module)>;

/// The paths in one file, as they are written.
#[derive(Default)]
struct Paths {
    used: Vec<Vec<String>>,
    /// By the name that each `use` brings in.
    imported: BTreeMap<String, Vec<String>>,
}

pub fn of_folder(folder: &Path) -> Imports {
    let mut files = BTreeMap::new();
    read(folder, Vec::new(), &mut files);
    let mut imports = Imports::new();
    for (module, paths) in &files {
        imports.extend(paths.used.iter().map(|path| (module.clone(), defining_module(&files, module, path))));
    }
    imports
}

fn read(folder: &Path, parent: Module, files: &mut BTreeMap<Module, Paths>) {
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let module = if name == "mod" || name == "lib" {
            parent.clone()
        } else {
            [&parent[..], std::slice::from_ref(&name)].concat()
        };
        if name == "tests" || name == "main" {
            continue;
        } else if path.is_dir() {
            read(&path, module, files);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let file = syn::parse_file(&std::fs::read_to_string(&path).unwrap()).unwrap();
            files.entry(module).or_default().visit_file(&file);
        }
    }
}

/// Follows a path through other modules' `use`s. A path that leads out of the crate stays in the module it is in.
fn defining_module(files: &BTreeMap<Module, Paths>, from: &Module, path: &[String]) -> Module {
    let mut module = from.clone();
    for (index, name) in path.iter().enumerate() {
        let child = [&module[..], std::slice::from_ref(name)].concat();
        let imported = files.get(&module).and_then(|paths| paths.imported.get(name));
        match name.as_str() {
            "crate" => module.clear(),
            "super" => _ = module.pop(),
            "self" => {}
            _ if files.contains_key(&child) => module = child,
            _ => match imported.filter(|imported| imported[0] != *name) {
                Some(imported) => return defining_module(files, &module, &[imported, &path[index + 1..]].concat()),
                None => break,
            },
        }
    }
    module
}

impl Paths {
    fn add(&mut self, tree: &UseTree, prefix: &[String]) {
        let with = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        let (name, path) = match tree {
            UseTree::Path(path) => return self.add(&path.tree, &with(&path.ident)),
            UseTree::Group(group) => return group.items.iter().for_each(|item| self.add(item, prefix)),
            UseTree::Glob(_) => return self.used.push(prefix.to_vec()),
            UseTree::Name(name) if name.ident == "self" => (prefix[prefix.len() - 1].clone(), prefix.to_vec()),
            UseTree::Name(name) => (name.ident.to_string(), with(&name.ident)),
            UseTree::Rename(rename) => (rename.rename.to_string(), with(&rename.ident)),
        };
        self.used.push(path.clone());
        self.imported.insert(name, path);
    }
}

impl Visit<'_> for Paths {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add(&item.tree, &[]);
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if item.ident != "tests" {
            syn::visit::visit_item_mod(self, item);
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.used.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        syn::visit::visit_path(self, path);
    }
}

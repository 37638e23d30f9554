//! Random commands and edits, among restarts, prunes and jobs. Going back to any prompt must bring back its files.

use std::{collections::BTreeMap, path::PathBuf};

use fastrand::Rng;

use super::*;

const NAMES: [&str; 6] = ["a", "b", "d/a", "d/e/b", "d/e", "f g"];

fn random_call(random: &mut Rng, step: usize) -> Reply {
    let [one, other] = [(); 2].map(|()| random.choice(NAMES).unwrap());
    let command = match random.usize(..12) {
        0 => format!("echo line {step} >> '{one}'"),
        1 => format!(r"printf '\0{step}' > '{one}'"),
        2 => format!(r"printf 'one\r\ntwo {step}' > '{one}'"),
        3 => format!("rm -rf '{one}'"),
        4 => format!("mv '{one}' '{other}'"),
        5 => format!("[ -f '{one}' ] && chmod {} '{one}'", random.choice(["755", "600", "644"]).unwrap()),
        6 => format!("rm -rf '{one}'; ln -s \"$PWD/b\" '{one}'"),
        7 => format!("mkdir -p d/e && echo step {step} > d/e/b"),
        8 => format!("cp '{one}' '{other}'; exit 1"),
        9 => return Reply::call("bash", json!({ "command": "echo done", "background": true })),
        10 => return write(&format!("d/new-{}", step % 3), &format!("written {step}\n")),
        _ => return edit(one, "start", &format!("start\nedit {step}")),
    };
    bash(&command)
}

fn without_folders(mut tree: BTreeMap<PathBuf, String>) -> BTreeMap<PathBuf, String> {
    tree.retain(|_, content| !content.ends_with("no file"));
    tree
}

#[test]
fn a_rewind_brings_back_the_files_of_any_prompt() {
    for seed in seeds(5).chain([54]) {
        let (mut random, project) = (Rng::with_seed(seed), Project::new(200_000));
        NAMES[..4].iter().for_each(|name| project.write(name, format!("start\n{}", lines(name, 5))));
        let files = || tree(&project.root);
        let (mut editor, mut earlier) = (project.editor(), Vec::new());
        for step in 0..20 {
            let before = files();
            (0..random.usize(1..4)).for_each(|call| project.model.push(random_call(&mut random, step * 4 + call)));
            earlier.push((editor.prompt("go").id, before));
            match random.usize(..8) {
                0 => editor = project.resume(&editor.quit()),
                1 => _ = editor.try_request("thresh/prune", json!({})),
                2 => _ = editor.try_request("thresh/undo", json!({})),
                3 | 4 => {
                    let (turn, wanted) = earlier.drain(random.usize(..earlier.len())..).next().unwrap();
                    let outcome = editor.request("thresh/rewind", json!({ "turnId": turn, "revertFiles": true }));
                    assert_eq!((&outcome["conflicts"], files()), (&json!([]), wanted), "seed {seed}, step {step}");
                }
                5 => {
                    let before = without_folders(files());
                    if editor
                        .try_request("thresh/takeBack", json!({}))
                        .is_ok_and(|_| without_folders(files()) != before)
                    {
                        let outcome = editor.request("thresh/restore", json!({}));
                        assert_eq!(
                            (&outcome["conflicts"], without_folders(files())),
                            (&json!([]), before),
                            "seed {seed}, step {step}"
                        );
                    }
                }
                _ => {}
            }
        }
    }
}

//! `grep` and `find` find what is there.

use super::*;

fn search(project: &Project, editor: &mut Editor, tool: &str, arguments: Value) -> String {
    result_of(project, editor, Reply::call(tool, arguments)).trim_end().to_owned()
}

#[test]
fn grep_has_options_under_all_their_usual_names() {
    let (project, mut editor) = project_with("a.ts", "one\nNumber\nthree\nfour\n");
    project.write("b.py", "number\nnumbers\n");
    for (mut arguments, expected) in [
        (json!({ "-i": true, "-n": true }), "a.ts:2:Number\nb.py:1:number\nb.py:2:numbers"),
        (json!({ "ignore_case": true, "files_only": true }), "a.ts\nb.py"),
        (json!({ "case_sensitive": false, "output_mode": "files_with_matches", "type": "ts" }), "a.ts"),
        (json!({ "ignoreCase": "true", "context": 1, "exclude": "*.py" }), "a.ts-1-one\na.ts:2:Number\na.ts-3-three"),
        (json!({ "-w": true, "-A": 1 }), "b.py:1:number\nb.py-2-numbers"),
        (
            json!({ "head_limit": 1 }),
            "b.py:1:number\n[there are more matches; narrow the pattern, the path or the glob]",
        ),
    ] {
        arguments["pattern"] = json!("number");
        assert_eq!(search(&project, &mut editor, "grep", arguments), expected);
    }
    project.write("a.ts", "one\nNumber\n3\nfour\n");
    editor.prompt("next");
    assert_has(project.last_request(), "-three\n+3");
    editor.request("thresh/drop", json!({ "path": "a.ts" }));
    editor.prompt("next");
    assert_lacks(project.last_request(), "a.ts-1-one");
}

#[test]
fn both_tools_take_brackets_lists_and_negations() {
    const PAGE: &str = "src/app/[locale]/(auth)/page.tsx";
    let (project, mut editor) = project_with(PAGE, "word\n");
    ["a.ts", "b.md"].iter().for_each(|name| project.write(name, "word\n"));
    let both = format!("a.ts\n{PAGE}");
    for (glob, expected) in [("src/app/[locale]/(auth)/**", PAGE), ("*.ts,*.tsx", &both), ("!*.md", &both)] {
        assert_eq!(search(&project, &mut editor, "find", json!({ "pattern": glob })), expected);
        let arguments = json!({ "pattern": "word", "glob": glob, "files_only": true });
        assert_eq!(search(&project, &mut editor, "grep", arguments), expected);
    }
    assert_has(search(&project, &mut editor, "grep", json!({ "pattern": "word", "glob": "{a" })), "no valid glob");
}

#[test]
fn grep_finds_what_read_shows_in_any_encoding() {
    let gbk = b"// \xd5\xe2\xca\xc7\xd2\xbb\xb8\xf6\xd6\xd0\xce\xc4\xb2\xe2\xca\xd4\xce\xc4\xbc\xfe\n";
    let (project, mut editor) = project_with("gbk.c", [lines("a", 900).as_bytes(), gbk].concat());
    let utf16: Vec<u8> = "let text = \"中文\";\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    project.write("wide.c", utf16);
    project.write("binary", "中文\0\0\0");
    let found = search(&project, &mut editor, "grep", json!({ "pattern": "中文" }));
    assert_eq!(found, "gbk.c:901:// 这是一个中文测试文件\nwide.c:1:let text = \"中文\";");
}

#[test]
#[cfg(unix)]
fn links_are_followed_once_and_only_within_the_workspace() {
    let (project, mut editor) = project_with("shared/real.ts", "word\n");
    project.write(".env", "word\n");
    project.write("app/own.ts", "");
    std::fs::write(project.home.join("outside.ts"), "word\n").unwrap();
    let links = [
        ("../shared/real.ts", "file.ts"),
        ("../shared", "folder"),
        ("..", "up"),
        ("../../home/outside.ts", "out.ts"),
        ("../.env", "env.ts"),
        ("nowhere", "broken.ts"),
    ];
    for (target, name) in links {
        std::os::unix::fs::symlink(target, project.path("app").join(name)).unwrap();
    }
    let names = search(&project, &mut editor, "find", json!({ "pattern": "*.ts", "path": "app" }));
    assert_eq!(names, "app/env.ts\napp/file.ts\napp/folder/real.ts\napp/out.ts\napp/own.ts");
    for scope in [json!({ "path": "app" }), json!({}), json!({ "glob": "app/**/*.ts" })] {
        let mut arguments = scope;
        arguments["pattern"] = json!("word");
        let found = search(&project, &mut editor, "grep", arguments);
        assert_eq!(
            found,
            "shared/real.ts:1:word\n[links out of the workspace are searched only if given as path: app/out.ts]"
        );
    }
}

//! Several releases share one folder of sessions, so each must go on with what the others wrote.

use super::*;

const FORMAT_1: &str = include_str!("../../../server/tests/fixtures/format-1.jsonl");

fn rewrite_log(editor: Editor, change: impl FnOnce(&mut Vec<Value>)) -> String {
    let (path, mut records) = (editor.log_path.clone(), editor.records());
    let id = editor.quit();
    change(&mut records);
    std::fs::write(path, records.iter().map(|record| format!("{record}\n")).collect::<String>()).unwrap();
    id
}

fn of_type<'a>(records: &'a mut [Value], wanted: &str) -> &'a mut Value {
    records.iter_mut().find(|record| record["type"] == wanted).unwrap()
}

#[test]
fn a_session_of_the_first_release_goes_on() {
    let project = Project::new(200_000);
    let folder = project.home.join("sessions/old");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("session.jsonl"), FORMAT_1).unwrap();
    let mut editor = project.resume("old");
    let results: Vec<Value> = editor.history().into_iter().filter(|event| event["kind"] == "toolResult").collect();
    assert!(results.iter().any(|result| result["name"] == "edit" && result["toolKind"] == "edit"));
    assert_lacks(editor.prompt("go on").notices(), "damaged");
    assert!(std::fs::read_to_string(folder.join("session.jsonl")).unwrap().starts_with(FORMAT_1));
}

#[test]
fn another_releases_tools_and_system_prompt_are_replaced_at_the_next_prompt() {
    let older: [fn(&mut Value); 3] = [
        |setup| _ = setup["tools"].as_array_mut().unwrap().pop(),
        |setup| setup["tools"][0]["description"] = json!("Reads."),
        |setup| setup["system"] = json!(text(&setup["system"]).replacen("\n# From", "- An old rule.\n\n# From", 1)),
    ];
    for make_older in older {
        let project = Project::new(200_000);
        let mut editor = project.editor();
        editor.prompt("first");
        let current = project.model.last_request();
        let mut editor = project.resume(&rewrite_log(editor, |records| make_older(of_type(records, "setup"))));
        editor.prompt("second");
        editor.prompt("third");
        assert_eq!(project.model.requests()[1].whole()[..2], current.whole()[..2]);
        assert_eq!(editor.records().iter().filter(|record| record["type"] == "setup").count(), 2);
    }
}

#[test]
fn records_parts_and_words_of_a_later_release_are_no_damage() {
    let (project, mut editor) = project_with("a", "text\n");
    project.model.push(read("a"));
    editor.prompt("first");
    let id = rewrite_log(editor, |records| {
        for kind in ["prompt", "reply", "toolResult"] {
            of_type(records, kind)["parts"].as_array_mut().unwrap().push(json!({ "type": "audio", "blob": 7 }));
        }
        of_type(records, "toolResult")["kind"] = json!("browse");
        of_type(records, "reply")["stop"] = json!("bored");
        of_type(records, "turnEnd")["outcome"] = json!("parked");
        let time = records[0]["time"].clone();
        let note = json!({ "id": 50, "time": time, "turn": 0, "type": "note", "about": { "topic": "weather" }, "text": "[Rain]", "tokens": 3 });
        records.extend([note, json!({ "id": 51, "time": time, "turn": 0, "type": "hologram", "depth": [1] })]);
    });
    let mut editor = project.resume(&id);
    editor.prompt("second");
    assert!(!editor.history().iter().any(|event| event["kind"] == "notice"));
    for kept in ["first", "text", "[Rain]", "needs a later release"] {
        assert_has(project.last_request(), kept);
    }
    let ids: Vec<u64> = editor.records().iter().map(|record| number(&record["id"])).collect();
    assert!(ids.is_sorted_by(|a, b| a < b) && ids.contains(&52), "{ids:?}");
}

#[test]
fn the_id_of_a_last_record_that_cannot_be_read_is_not_used_again() {
    let project = Project::new(200_000);
    let mut editor = project.editor();
    editor.prompt("first");
    let id = rewrite_log(editor, |records| {
        let (last, time) = (number(&records.last().unwrap()["id"]), records[0]["time"].clone());
        records.push(json!({ "id": last + 1, "time": time, "turn": 0, "type": "rewind", "toTurn": "the first" }));
    });
    let mut editor = project.resume(&id);
    editor.prompt("second");
    assert!(editor.records().iter().map(|record| number(&record["id"])).is_sorted_by(|a, b| a < b));
}

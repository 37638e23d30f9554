//! Notebooks as cells.

use super::*;

const NAME: &str = "plots.ipynb";

/// Five cells, each with a plot and much output.
fn notebook() -> String {
    let cell = |number: usize| {
        let printed: Vec<String> = (0..200).map(|row| format!("row {row} of x{number} = 1\n")).collect();
        json!({
            "cell_type": "code", "execution_count": number, "metadata": { "scale": 1.5 },
            "outputs": [
                { "output_type": "display_data", "data": { "image/png": base64(&png(900, 700)), "text/plain": ["<Figure>"] } },
                { "output_type": "stream", "name": "stdout", "text": printed },
            ],
            "source": ["# café\n", format!("x{number} = 1\n"), format!("plot(x{number}, \"red\")")],
        })
    };
    let notebook = json!({ "cells": (1..=5).map(cell).collect::<Vec<_>>(), "metadata": {}, "nbformat": 4 });
    format!("{notebook:#}\n").replace('é', "\\u00e9").replace("1.5", "1.50")
}

#[test]
fn it_is_read_as_cells_with_short_outputs_and_one_cell_with_its_plot() {
    let (project, mut editor) = project_with(NAME, notebook());
    let results = results_of(&project, &mut editor, [read(NAME), read_lines(NAME, 2, 1), read_lines(NAME, 9, 1)]);
    assert_has(&results[0], "[cell 5, code]\n# café\nx5 = 1\nplot(x5, \"red\")\n[output: an image]\n[output]\nrow 0");
    assert!(results[0].len() < 4_500 && !results[0].contains("iVBOR"));
    assert_has(&results[1], "row 199 of x2");
    assert_eq!(project.last_request().matches("<image 900x700>").count(), 1);
    assert_has(&results[2], "has 5 cells");
}

#[test]
fn an_edit_changes_one_source_and_no_other_byte() {
    for ending in ["\n", "\r\n"] {
        let before = notebook().replace('\n', ending);
        let (project, mut editor) = project_with(NAME, &before);
        let edits = [
            edit(NAME, "x3 = 1\nplot(x3, \"red\")", "x3 = 2\ny = 'é'\nplot(x3, \"red\")"),
            edit(NAME, "row 7 of x1", "forged"),
            edit(NAME, "# café", "# tea"),
            edit(NAME, "\"nbformat\": 4", "\"nbformat\": }"),
        ];
        let results = results_of(&project, &mut editor, edits);
        let wanted = before.replace("\"x3 = 1\\n\",", &format!("\"x3 = 2\\n\",{ending}        \"y = 'é'\\n\","));
        assert_eq!(project.read(NAME), wanted);
        assert_has(&results[0], "Applied.");
        for (result, words) in results[1..].iter().zip(["not in the file", "matches 5 times", "would be broken"]) {
            assert_has(result, words);
        }
        editor.request("thresh/revert", json!({}));
        assert_eq!(project.read(NAME), before);
    }
}

#[test]
fn a_changed_cell_is_told_and_no_rewrite_brings_in_its_plots() {
    let (project, mut editor) = project_with(NAME, notebook());
    editor.open(NAME);
    editor.request("thresh/pin", json!({ "path": NAME }));
    editor.type_over(NAME, "\"x2 = 1", "\"x2 = 99");
    editor.prompt("now?");
    assert_has(project.last_request(), "x2 = 99");
    talk(&project, &mut editor, 4, 9_000);
    editor.compact().completed();
    editor.prompt("and now?");
    assert_has(project.last_request(), "[cell 2, code]\n# café\nx2 = 99");
    assert_lacks(project.last_request(), "iVBOR");
}

#[test]
fn a_damaged_one_is_text_like_any_other() {
    let (project, mut editor) = project_with(NAME, "{\n<<<<<<< ours\n\"cells\": []\n}\n");
    let results = results_of(&project, &mut editor, [read(NAME), edit(NAME, "<<<<<<< ours\n", "")]);
    assert_has(&results[0], "lines 1-4 of 4");
    assert_eq!(project.read(NAME), "{\n\"cells\": []\n}\n");
}

#[test]
fn taking_an_edit_back_never_breaks_the_json() {
    let (project, mut editor) = project_with(NAME, notebook());
    result_of(&project, &mut editor, edit(NAME, "x1, \"red\")", "x1, \"red\")\ndone()"));
    project.write(NAME, project.read(NAME).replace("\"done()\"", "\"done()\\n\",\n        \"print('mine')\""));
    let hunk = editor.request("thresh/pendingChanges", json!({}))["files"][0]["hunks"][0]["id"].take();
    let outcome = editor.request("thresh/takeBack", json!({ "path": NAME, "hunkId": hunk }));
    assert_has(text(&outcome["conflicts"][0]["reason"]), "would be broken");
}

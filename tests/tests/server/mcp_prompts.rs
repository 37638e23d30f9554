//! The prompts of an MCP server, as the editors complete them after `/`.

use super::*;

/// Its one prompt is `sow` until its tool is called. Then it is `reap`, and the server announces the change.
const CHANGING_SERVER: &str = r#"
import json, sys
def send(**message): print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)
name = "sow"
for line in sys.stdin:
    call = json.loads(line)
    if "id" not in call:
        continue
    if call["method"] == "initialize":
        send(id=call["id"], result={"protocolVersion": "2025-06-18", "serverInfo": {"name": "farm", "version": "1"},
                                    "capabilities": {"tools": {}, "prompts": {"listChanged": True}}})
    elif call["method"] == "tools/list":
        send(id=call["id"], result={"tools": [{"name": "ripen", "inputSchema": {"type": "object"}}]})
    elif call["method"] == "prompts/list":
        send(id=call["id"], result={"prompts": [{"name": name}]})
    elif call["method"] == "tools/call":
        name = "reap"
        send(method="notifications/prompts/list_changed")
        send(id=call["id"], result={"content": [{"type": "text", "text": "ripe"}]})
    else:
        send(id=call["id"], error={"code": -32601, "message": "No such method."})
"#;

#[test]
fn the_commands_follow_a_server_whose_prompts_change() {
    let server = json!({ "command": "python3", "args": ["-c", CHANGING_SERVER], "allow": ["*"] });
    let project = Project::new(200_000).with("mcp.farm", server);
    let mut editor = project.editor();
    let lists = |editor: &mut Editor, name: &str| {
        let list = editor.request("thresh/listCommands", json!({}));
        list["commands"].as_array().unwrap().iter().any(|command| command["name"] == name)
    };
    eventually("the first prompt is listed", || lists(&mut editor, "farm:sow"));
    assert_eq!(result_of(&project, &mut editor, mcp("farm.ripen", json!({}))), "ripe");
    eventually("the new prompt is listed", || lists(&mut editor, "farm:reap"));
    assert!(!lists(&mut editor, "farm:sow"));
}

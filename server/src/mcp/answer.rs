//! What a server answers, as text and images.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

#[derive(Default)]
pub struct Answer {
    pub text: String,
    /// As the server sent them: nothing has checked that they decode.
    pub images: Vec<Vec<u8>>,
    pub is_error: bool,
}

impl Answer {
    pub(super) fn of_call(result: &Value) -> Self {
        let mut answer = Self { is_error: result["isError"] == true, ..Self::default() };
        for block in items(&result["content"]) {
            answer.add_block(block);
        }
        // Where there is text too, it says the same.
        if answer.text.is_empty() && !result["structuredContent"].is_null() {
            answer.add_line(&result["structuredContent"].to_string());
        }
        answer
    }

    pub(super) fn of_prompt(result: &Value) -> Self {
        let mut answer = Self::default();
        for message in items(&result["messages"]) {
            if message["role"] == "assistant" {
                answer.add_line("[As if you had answered:]");
            }
            answer.add_block(&message["content"]);
        }
        answer
    }

    pub(super) fn of_resource(result: &Value) -> Self {
        let mut answer = Self::default();
        for resource in items(&result["contents"]) {
            answer.add_resource(resource);
        }
        answer
    }

    fn add_block(&mut self, block: &Value) {
        let field = |name: &str| block[name].as_str().unwrap_or_default();
        match field("type") {
            "text" => self.add_line(field("text")),
            "image" | "audio" => self.add_bytes(field("data"), field("mimeType")),
            "resource" => {
                self.add_line(&format!("[the resource {}]", block["resource"]["uri"].as_str().unwrap_or_default()));
                self.add_resource(&block["resource"]);
            }
            "resource_link" => {
                self.add_line(&format!("[a link to the resource {}] {}", field("uri"), field("description")))
            }
            other => self.add_line(&format!("[content of the type {other:?} is left out]")),
        }
    }

    fn add_resource(&mut self, resource: &Value) {
        let field = |name: &str| resource[name].as_str();
        match field("text") {
            Some(text) => self.add_line(text),
            None => self.add_bytes(field("blob").unwrap_or_default(), field("mimeType").unwrap_or_default()),
        }
    }

    fn add_bytes(&mut self, base64: &str, mime: &str) {
        let is_text = mime.starts_with("text/") || mime.ends_with("json") || mime.ends_with("xml");
        match BASE64_STANDARD.decode(base64.split_whitespace().collect::<String>()) {
            Ok(bytes) if is_text => self.add_line(&String::from_utf8_lossy(&bytes)),
            Ok(bytes) if mime.starts_with("image/") => self.images.push(bytes),
            Ok(bytes) => self.add_line(&format!("[{} bytes of {mime:?} are left out]", bytes.len())),
            Err(_) => self.add_line(&format!("[damaged data of {mime:?} is left out]")),
        }
    }

    fn add_line(&mut self, line: &str) {
        self.text.extend([if self.text.is_empty() { "" } else { "\n" }, line]);
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

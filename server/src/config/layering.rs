//! Lays one layer of settings over another, so that a key never follows a change of server.

use serde_json::{Map, Value};
use url::Url;

use super::{ModelSettings, validate};

type Table = Map<String, Value>;

/// What goes only to the server that it was set with.
const CREDENTIALS: &[&str] = &["api_key_env", "api_key_header", "headers"];

/// What describes the model of one server, and says nothing of another's.
const MODEL_FACTS: &[&str] = &[
    "name",
    "extra_body",
    "context_window",
    "max_output_tokens",
    "reasoning_effort",
    "cache_read_price",
    "cache_write_price",
    "cache_ttl_seconds",
    "input_price",
    "output_price",
];

/// Lays the editor's or the command line's settings over the file's.
pub fn over_file(file: &mut Table, overrides: Table) {
    for (model, over) in model_tables(file, &overrides) {
        if changes_server(model, over) {
            let facts = if model.contains_key("base_url") { MODEL_FACTS } else { &[] };
            model.retain(|key, _| !CREDENTIALS.iter().chain(facts).any(|bound| bound == key));
        }
    }
    merge(file, overrides);
}

/// Lays a change of the editor's settings over its earlier ones.
pub fn over_earlier(earlier: &mut Table, change: Table) {
    for (model, over) in model_tables(earlier, &change) {
        if changes_server(model, over) {
            model.retain(|key, _| !CREDENTIALS.contains(&key.as_str()));
        }
    }
    merge(earlier, change);
}

/// The keys and headers of each model, whether or not they end up in use.
pub fn credentials(layer: &Table) -> Vec<ModelSettings> {
    let profiles = layer.get("profiles").and_then(Value::as_object).into_iter().flat_map(Table::values);
    let only_credentials = |model: &Value| {
        let mut model = model.as_object()?.clone();
        model.retain(|key, _| CREDENTIALS.contains(&key.as_str()));
        serde_json::from_value(Value::Object(model)).ok()
    };
    profiles.chain(layer.get("model")).filter_map(only_credentials).collect()
}

/// `[model]` and each profile, where both layers have it.
fn model_tables<'a>(base: &'a mut Table, over: &'a Table) -> Vec<(&'a mut Table, &'a Table)> {
    let mut pairs = Vec::new();
    for (key, value) in base {
        let (Some(table), Some(over)) = (value.as_object_mut(), over.get(key).and_then(Value::as_object)) else {
            continue;
        };
        if key == "model" {
            pairs.push((table, over));
        } else if key == "profiles" {
            for (name, profile) in table {
                pairs.extend(profile.as_object_mut().zip(over.get(name).and_then(Value::as_object)));
            }
        }
    }
    pairs
}

fn changes_server(model: &Table, over: &Table) -> bool {
    let mut merged = model.clone();
    merge(&mut merged, over.clone());
    let (before, after) = (Server::of(model), Server::of(&merged));
    // Naming the provider of a key that had none sends it nowhere new.
    before != after && !matches!((before, after), (Server::Unnamed, Server::Of(_)))
}

#[derive(PartialEq)]
enum Server {
    /// Scheme, host and port.
    At(String),
    /// That provider's own.
    Of(String),
    Unnamed,
}

impl Server {
    fn of(model: &Table) -> Self {
        let text = |key: &str| model.get(key).and_then(Value::as_str);
        let origin =
            |url: &str| Url::parse(url.trim()).map_or(url.to_owned(), |url| url.origin().ascii_serialization());
        match (text("base_url"), text("provider")) {
            (Some(url), _) => Self::At(origin(url)),
            (None, Some(provider)) => Self::Of(provider.to_owned()),
            (None, None) => Self::Unnamed,
        }
    }
}

/// Key by key; `null` takes a key back.
fn merge(base: &mut Table, over: Table) {
    for (key, value) in over {
        match value {
            Value::Null => _ = base.remove(&key),
            Value::Object(over) => {
                let slot = base.entry(key).or_insert(Value::Null);
                let mut table = if let Value::Object(table) = slot.take() { table } else { Map::new() };
                merge(&mut table, over);
                *slot = Value::Object(table);
            }
            // Lua cannot tell an empty table from an empty list.
            Value::Array(items) if items.is_empty() && validate::is_table(&key) => {}
            value => _ = base.insert(key, value),
        }
    }
}

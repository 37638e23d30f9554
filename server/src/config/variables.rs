//! `${NAME}` or `${NAME:-default}` in a setting's value, which keeps a secret out of the file.

/// The error is the name of a variable that is not set.
pub fn expand(value: &str, environment: impl Fn(&str) -> Option<String>) -> Result<String, String> {
    let (mut expanded, mut rest) = (String::new(), value);
    while let Some((before, inside, after)) = next_variable(rest) {
        let (name, default) = with_default(inside);
        let value = environment(name).filter(|value| !value.trim().is_empty());
        let value = value.or(default.map(str::to_owned)).ok_or(name)?;
        expanded.extend([before, value.trim()]);
        rest = after;
    }
    Ok(expanded + rest)
}

pub fn names_in(mut value: &str) -> Vec<&str> {
    let mut names = Vec::new();
    while let Some((_, inside, after)) = next_variable(value) {
        names.push(with_default(inside).0);
        value = after;
    }
    names
}

fn next_variable(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once("${")?;
    let (name, after) = rest.split_once('}')?;
    Some((before, name, after))
}

fn with_default(inside: &str) -> (&str, Option<&str>) {
    inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)))
}

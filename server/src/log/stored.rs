//! How the structs of the log are written as JSON.

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

macro_rules! stored {
    ($($item:item)*) => {$(
        #[serde_with::apply(
            Option => #[serde(default, skip_serializing_if = "Option::is_none")],
            Vec => #[serde(default, skip_serializing_if = "Vec::is_empty")],
            bool => #[serde(default, skip_serializing_if = "is_default")],
        )]
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "camelCase")]
        $item
    )*};
}

pub(super) use stored;

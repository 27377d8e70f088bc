//! Reading a message so that one bad member or item does not cost the rest.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

/// `json` as a `T`, all of whose fields have defaults. A member of the wrong type counts as absent,
/// and anything but an object as an empty one.
pub fn read<T: DeserializeOwned + Default>(json: &Value) -> T {
    let Value::Object(members) = json else { return T::default() };
    T::deserialize(json).unwrap_or_else(|_| {
        let fits =
            |member: &(String, Value)| T::deserialize(Map::from_iter([member.clone()])).is_ok();
        let good: Map<_, _> = members.clone().into_iter().filter(fits).collect();
        T::deserialize(good).unwrap_or_default()
    })
}

/// For `deserialize_with`: a list without the items of the wrong type.
pub fn good_items<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    list: D,
) -> Result<Vec<T>, D::Error> {
    let items = Vec::<Value>::deserialize(list)?;
    Ok(items.into_iter().filter_map(|item| T::deserialize(item).ok()).collect())
}

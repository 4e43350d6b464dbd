//! Each representation of enums, and the attributes of variants.

use serde::{Deserialize as _, Deserializer, Serializer};

use crate::{agree, twice};

fn split<'de, F: Deserializer<'de>>(from: F) -> Result<(String, u8), F::Error> {
    let text = String::deserialize(from)?;
    Ok((text.to_uppercase(), text.len() as u8))
}

fn joined<S: Serializer>(text: &str, number: &u8, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(&format_args!("{text}/{number}"))
}

twice! {
    #[allow(clippy::enum_variant_names, reason = "a variant may share the name of its enum")]
    pub enum External { Unit, Newtype(String), Tuple(u8, Vec<u8>), Record { name: String, size: u8 }, External {} }

    #[serde(tag = "type")]
    pub enum Internal { Unit, Record { names: Vec<String>, size: u8 }, Wrapped(Inner), #[serde(other)] Unknown }

    pub struct Inner { pub label: String, pub weight: f32 }

    #[serde(tag = "t", content = "c", deny_unknown_fields)]
    pub enum Adjacent { Unit, Text(String), Tuple(u8, String), Record { limit: Maybe<i8> } }

    #[serde(untagged)]
    pub enum Untagged { Nothing, Number(i64), Text(String), Pair(bool, String), List(Vec<Untagged>), Record { k: Box<Untagged> } }

    #[serde(rename_all = "snake_case", rename_all_fields = "camelCase")]
    pub enum Variants {
        #[serde(rename = "first", alias = "1st")]
        Renamed { long_name: String },
        #[serde(rename_all = "SCREAMING_SNAKE_CASE")]
        OwnCase { long_name: String },
        #[serde(deserialize_with = "split", serialize_with = "joined")]
        Functions(String, u8),
        #[serde(skip)]
        Skipped(String),
        #[serde(skip_serializing)]
        Unwritten(String),
        #[serde(untagged)]
        Rest(Vec<u8>),
    }

    pub struct FlatEnum { pub id: u8, #[serde(flatten)] pub external: External, #[serde(flatten)] pub internal: Maybe<Internal> }
}

#[test]
fn externally_tagged() {
    agree! {
        External: r#""Unit""#, r#"{"Unit":null}"#, r#""Newtype""#, r#"{"Newtype":"a"}"#, r#"{"Tuple":[1,[2]]}"#,
            r#"{"Record":{"name":"a","size":1}}"#, r#"{"Record":["a",1]}"#, r#"{"External":{}}"#;
        Variants: r#"{"first":{"longName":"a"}}"#, r#"{"1st":["a"]}"#, r#"{"own_case":{"LONG_NAME":"a"}}"#,
            r#"{"functions":"ab"}"#, r#"{"skipped":"a"}"#, r#"{"unwritten":"a"}"#, "[1]";
    }
}

#[test]
fn tagged_by_a_field() {
    agree! {
        Internal: r#"{"names":["a"],"size":1,"type":"Record"}"#, r#"{"type":"Unit"}"#, r#"["Record",["a"],1]"#,
            r#"{"type":"Wrapped","label":"a","weight":2,"other":18446744073709551616}"#;
        Adjacent: r#"{"c":"a","t":"Text"}"#, r#"{"t":"Unit"}"#, r#"{"t":"Tuple","c":[1,"a"]}"#, r#"{"t":"Record","c":{"limit":1}}"#;
        FlatEnum: r#"{"id":1,"Newtype":"a","type":"Unit"}"#;
    }
}

#[test]
fn untagged() {
    agree! {
        Untagged: r#"[null,-2,"a",[true,"b"],{"k":[]}]"#;
    }
}

//! The attributes of structs and their fields.

use serde::{Deserialize as _, Deserializer, Serializer};

use crate::{agree, twice};

fn main_branch() -> String {
    "main".into()
}

fn seven() -> u8 {
    7
}

fn lengths<S: Serializer>(text: &str, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_u64(text.len() as u64)
}

/// It can return any type, so the field's type must settle which.
fn or_default<'de, F: Deserializer<'de>, T: serde::Deserialize<'de> + Default>(
    from: F,
) -> Result<T, F::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}

mod shouted {
    use super::*;

    pub fn serialize<S: Serializer>(text: &str, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&text.to_lowercase())
    }

    pub fn deserialize<'de, F: Deserializer<'de>>(from: F) -> Result<String, F::Error> {
        String::deserialize(from).map(|text| text.to_uppercase() + "!")
    }
}

fn from_text<'de, F: Deserializer<'de>, T: std::str::FromStr>(from: F) -> Result<T, F::Error> {
    String::deserialize(from)?.parse().map_err(|_| serde::de::Error::custom("it does not parse"))
}

twice! {
    #[serde(rename = "Other", rename_all(serialize = "UPPERCASE", deserialize = "kebab-case"), deny_unknown_fields)]
    pub struct Renamed {
        pub full_name: String,
        #[serde(rename = "n", alias = "count")]
        pub star_count: u32,
        pub r#type: Option<Box<Renamed>>,
    }

    #[serde(expecting = "a pair of names", crate = "::serde")]
    pub struct Pair(pub String, #[serde(default = "main_branch")] pub String);

    pub struct Newtype(pub Vec<Unit>, pub [String; 2], pub [String; 0]);

    #[derive(Clone, Copy)]
    pub struct Unit(pub u8, pub ());

    #[serde(transparent)]
    pub struct Transparent { pub text: String, #[serde(skip)] pub cache: Vec<u8> }

    pub struct Defaults {
        #[serde(default)]
        pub usual: Vec<String>,
        #[serde(default = "main_branch")]
        pub named: String,
        #[serde(default = "Vec::new")]
        pub of_container: Vec<u8>,
        #[serde(default = "Default::default")]
        pub generic: BTreeMap<String, u8>,
        #[serde(default = "Defaults::nine")]
        pub own: u8,
        #[serde(default)]
        pub inner: Settings,
    }

    #[derive(Default)]
    #[serde(default)]
    pub struct Settings { pub name: String, pub size: u8, #[serde(default = "seven")] pub depth: u8, pub limit: Maybe<u8> }

    /// It names no container, so it is taken to fit any discipline, though its fields do not.
    #[derive(Default)]
    #[serde(default)]
    pub struct Indirect { pub settings: Settings, pub note: Any }

    pub struct Skips {
        #[serde(skip)]
        pub both: Vec<u8>,
        #[serde(skip_serializing)]
        pub unwritten: String,
        #[serde(skip_deserializing, default = "main_branch")]
        pub unread: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub list: Vec<u8>,
        #[serde(default, skip_serializing_if = "std::string::String::is_empty")]
        pub text: String,
        #[serde(default, skip_serializing_if = "HashMap::is_empty")]
        pub map: HashMap<String, u8>,
        #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
        pub set: BTreeSet<u8>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub number: Maybe<u8>,
    }

    pub struct Conditional {
        #[cfg_attr(test, serde(default, skip_serializing_if = "Vec::is_empty"), doc = "A list.")]
        pub on: Vec<u8>,
        #[cfg_attr(not(test), serde(default = "no_such_function"))]
        pub off: String,
        #[cfg_attr(test, cfg_attr(true, serde(skip)))]
        pub nested: String,
    }

    pub struct Functions {
        #[serde(with = "shouted")]
        pub both: String,
        #[serde(serialize_with = "lengths")]
        pub written: String,
        #[serde(default, deserialize_with = "or_default")]
        pub read: Vec<String>,
    }

    pub struct Binary {
        #[serde(with = "serde_bytes")]
        pub bytes: Vec<u8>,
        #[serde(default, with = "serde_bytes")]
        pub optional: Option<Vec<u8>>,
        #[serde(with = "serde_bytes")]
        pub boxed: Box<[u8]>,
        #[serde(with = "serde_bytes")]
        pub fixed: [u8; 2],
    }

    #[serde(bound(deserialize = "T: std::str::FromStr"))]
    pub struct Bounded<T> { #[serde(deserialize_with = "from_text")] pub parsed: T, pub name: String }

    pub struct Generic<T> { #[serde(default)] pub value: T, pub more: Vec<Generic<T>> }

    pub struct Page { pub cursor: String, #[serde(default)] pub size: u8 }

    pub struct Flattened { pub name: String, #[serde(flatten)] pub page: Page, #[serde(flatten)] pub rest: BTreeMap<String, i8> }

    pub struct FlatOptions { #[serde(flatten)] pub page: Maybe<Page>, #[serde(flatten)] pub boxed: Option<Box<Tagged>> }

    #[serde(tag = "kind")]
    pub struct Tagged { pub label: String }

    pub struct Dynamic { #[serde(default)] pub any: Any, pub list: Vec<Any> }

    #[derive(Clone, Copy)]
    #[serde(try_from = "i64", into = "i64")]
    pub struct Even(pub u8);

    #[derive(Clone, Copy)]
    #[serde(from = "bool")]
    pub struct Bit(pub u8);

    pub struct Converted(pub Vec<Even>, pub Bit, pub Remote);

    #[derive(Clone, Copy)]
    pub struct Remote(#[serde(with = "point::Definition")] pub point::Point);
}

mod point {
    #[zonal::zoned]
    #[derive(Clone, Copy)]
    pub struct Point {
        pub x: i8,
    }

    #[derive(serde::Serialize, serde::Deserialize)]
    #[serde(remote = "Point")]
    pub struct Definition {
        x: i8,
    }
}

macro_rules! in_both {
    ($($item:item)*) => {
        const _: () = { use zoned::*; $($item)* };
        const _: () = { use on_std::*; $($item)* };
    };
}

in_both! {
    impl Defaults {
        fn nine() -> u8 { 9 }
    }

    impl TryFrom<i64> for Even {
        type Error = &'static str;

        fn try_from(number: i64) -> Result<Even, &'static str> {
            u8::try_from(number).ok().filter(|number| number % 2 == 0).map(Even).ok_or("it is no even byte")
        }
    }

    impl From<Even> for i64 {
        fn from(even: Even) -> i64 { even.0.into() }
    }

    impl From<bool> for Bit {
        fn from(bit: bool) -> Bit { Bit(bit.into()) }
    }
}

#[test]
fn names_and_shapes() {
    agree! {
        Renamed: r#"{"full-name":"a \"ñame\"","n":3,"type":{"full-name":"b","count":4}}"#, r#"["a",1,null]"#;
        Pair: r#"["a","b"]"#, r#"["a","b","c"]"#;
        Newtype: r#"[[[1,null]],["a","b"],[]]"#;
        Transparent: r#""text""#;
        Tagged: r#"{"kind":"Tagged","label":"a"}"#;
    }
}

#[test]
fn defaults_and_skips() {
    agree! {
        Defaults: r#"{"usual":["a"],"named":"b","of_container":[1],"generic":{"c":2},"own":3,"inner":{}}"#, "{}";
        Settings: r#"{"name":"a","size":1,"depth":2,"limit":3}"#, r#"["a",1]"#;
        Skips: r#"{"both":[1],"unwritten":"a","unread":"b","list":[1],"text":"c","map":{"d":1},"set":[2],"number":3}"#;
        Indirect: r#"{"settings":{"size":1},"note":[2]}"#;
        Conditional: r#"{"on":[1],"off":"a","nested":"b"}"#;
        Generic<u8>: r#"{"value":1,"more":[{"more":[]}]}"#;
    }
}

#[test]
fn functions_and_conversions() {
    agree! {
        Functions: r#"{"both":"a","written":"bc","read":["d"]}"#;
        Bounded<u8>: r#"{"parsed":"7","name":"a"}"#;
        Converted: r#"[[2,4],true,{"x":-1}]"#;
        Binary: r#"{"bytes":[1,2],"optional":[3],"boxed":"text","fixed":[4,5]}"#;
    }
}

#[test]
fn flattened_and_dynamic_fields() {
    agree! {
        Flattened: r#"{"a":1,"cursor":"c","name":"n","size":2,"z":-1}"#;
        FlatOptions: r#"{"cursor":"c","label":"l","size":1}"#;
        Dynamic: r#"{"any":{"a":[1,-2.5,"b"]},"list":[null,true]}"#;
    }
}

//! Every kind of number, as a value and as a key, and every other kind of key.

use serde::{Deserialize, Serialize};

use crate::{agree, check, twice};

twice! {
    pub struct Integers(pub Vec<u8>, pub i8, pub u16, pub i16, pub u32, pub i32, pub u64, pub i64);

    pub struct Floats(pub Vec<f32>, pub Vec<f64>);

    pub struct Scalars(pub Vec<char>, pub Vec<bool>, pub Box<str>, pub Box<[i8]>);

    pub struct Keyed<K> where K: Ord { pub map: BTreeMap<K, u8> }

    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub enum Side { Left, Right }

    #[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct Name(pub String);

    pub struct OtherKeys {
        pub sides: HashMap<Side, u8>,
        pub names: HashMap<Name, u8>,
        pub options: BTreeMap<Maybe<u8>, u8>,
        pub pairs: BTreeMap<[u8; 2], u8>,
    }

    pub struct Sets(pub BTreeSet<String>, pub HashSet<i8>);
}

#[test]
fn numbers_as_values() {
    agree! {
        Integers: "[[255],-128,65535,-32768,4294967295,-2147483648,18446744073709551615,-9223372036854775808]",
            "[[256],0,0,0,0,0,0,0]", "[[1.0],0,0,0,0,0,0,0]", "[[],0,0,0,0,0,0,-9223372036854775809]";
        Floats: "[[7.3,-0.0,1e-45,3.4028235e38,16777217,0.1],[7.3,-0.0,5e-324,1e300,9007199254740993]]";
        Scalars: r#"[["é","😀"],[true],"text",[-1]]"#, r#"[["ab"],[],"",[]]"#;
    }
}

#[test]
fn keys() {
    agree! {
        Keyed<u8>: r#"{"map":{"0":1,"255":2}}"#, r#"{"map":{"1":1,"01":2}}"#, r#"{"map":{"+1":1}}"#, r#"{"map":{"256":1}}"#,
            r#"{"map":{"-0":1}}"#, r#"{"map":{"1.0":1}}"#, r#"{"map":{"1e0":1}}"#, r#"{"map":{" 1":1}}"#, r#"{"map":{"":1}}"#;
        Keyed<i64>: r#"{"map":{"-9223372036854775808":1}}"#, r#"{"map":{"9223372036854775808":1}}"#, r#"{"map":{"-01":1}}"#;
        Keyed<bool>: r#"{"map":{"false":1,"true":2}}"#, r#"{"map":{"True":1}}"#;
        Keyed<char>: r#"{"map":{"1":1,"é":2}}"#;
        OtherKeys: r#"{"sides":{"Left":1,"Right":2},"names":{"a":1},"options":{"1":1},"pairs":{}}"#;
        Sets: r#"[["b","a","b"],[-1]]"#;
    }
}

/// A map with keys of any type, in the order read.
struct Entries<K>(Vec<(K, u8)>);

impl<K: Serialize> Serialize for Entries<K> {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

impl<'de, K: Deserialize<'de>> Deserialize<'de> for Entries<K> {
    fn deserialize<F: serde::Deserializer<'de>>(from: F) -> Result<Self, F::Error> {
        from.deserialize_map(Entries(Vec::new()))
    }
}

impl<'de, K: Deserialize<'de>> serde::de::Visitor<'de> for Entries<K> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("entries")
    }

    fn visit_map<A: serde::de::MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(entry) = entries.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

#[test]
fn numbers_and_keys_that_no_zone_has() {
    let widest = "[-170141183460469231731687303715884105728,340282366920938463463374607431768211455]";
    check::<(i128, u128)>(&[widest, "[170141183460469231731687303715884105728,0]"], None);
    check::<Entries<i128>>(&[r#"{"-18446744073709551616":1,"1":2}"#, r#"{"+1":1}"#, r#"{"01":1}"#], None);
    check::<Entries<u128>>(&[r#"{"18446744073709551616":1}"#, r#"{"-1":1}"#], None);
    let floats =
        [r#"{"7.3":1,"2":2,"-1e30":3}"#, r#"{"inf":1}"#, r#"{"NaN":1}"#, r#"{".5":1}"#, r#"{"1e999":1}"#];
    check::<Entries<f64>>(&floats, None);
    check::<Entries<f32>>(&floats, None);
    check::<Entries<serde_bytes::ByteBuf>>(&["{}", r#"{"a":1}"#], None);
}

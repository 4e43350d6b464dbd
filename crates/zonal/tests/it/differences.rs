//! What opening an image as another type says.

use zonal::schema::Schema;
use zonal::{ErrorKind, HashMap, Ref, Region, Root, String, Vec, Zone, zoned};

use crate::examples::custom_zone::Small;

fn differences<Old: Root<Discipline: Region>, New: Root<Discipline: Region>>()
-> std::vec::Vec<std::string::String> {
    Schema::of::<New>().differences_from(&Schema::of::<Old>())
}

macro_rules! first_version {
    ($module:ident) => {
        mod $module {
            use super::*;

            #[zoned]
            pub struct Index {
                pub by_name: HashMap<String, Ref<Package>>,
                pub origin: Origin,
            }

            #[zoned]
            pub struct Package {
                pub name: String,
                pub size: u32,
                pub md5: [u8; 16],
                pub state: State,
            }

            #[zoned]
            pub enum State {
                Absent,
                Broken(u8),
                Installed { at: u32 },
            }

            #[zoned]
            pub struct Origin(pub u16);
        }
    };
}
first_version!(v1);
first_version!(moved);

mod v2 {
    use super::*;

    #[zoned]
    pub struct Index {
        pub by_name: HashMap<String, Ref<Package>>,
        pub origin: zonal::Option<Source>,
    }

    #[zoned]
    pub struct Package {
        pub size: u64,
        pub name: String,
        pub tags: Vec<String>,
        pub state: State,
    }

    #[zoned]
    #[repr(u16)]
    pub enum State {
        Installed { at: i64 },
        Absent,
        Held,
    }

    #[zoned]
    pub struct Source(pub u32);
}

#[test]
fn the_refusal_shows_every_difference() {
    let image =
        Zone::<v1::Index>::new(v1::NewIndex { by_name: zonal::Empty, origin: v1::Origin(1) }).to_bytes();
    let error = Zone::<v2::Index>::from_bytes(&image).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::WrongType);
    let expected = "\
the image holds other types than this `Index` (`migrate` converts older ones):
  `Index.origin` is `Origin` in the image, and `zonal::Option<Source>` here
  `Source.0` is `u16` in the image, and `u32` here
  `Package.tags` is not in the image
  `Package.md5` is only in the image
  the fields of `Package` are in another order in the image
  `Package.size` is `u32` in the image, and `u64` here
  `State` has a tag of 8 bits in the image, and of 16 here
  `State::Held` is not in the image
  `State::Broken` is only in the image
  the variants of `State` are in another order in the image
  `State::Installed` has the tag 2 in the image, and 0 here
  `State::Installed.at` is `u32` in the image, and `i64` here
  `State::Absent` has the tag 0 in the image, and 1 here";
    assert_eq!(error.to_string(), expected);
}

#[test]
fn a_module_is_no_part_of_a_type() {
    assert_eq!(Schema::of::<v1::Index>(), Schema::of::<moved::Index>());
    assert!(differences::<v1::Index, moved::Index>().is_empty());
}

#[test]
fn containers_and_disciplines_are_named_as_users_write_them() {
    assert_eq!(
        differences::<HashMap<String, u8>, zonal::BTreeSet<String>>(),
        ["the root is `HashMap<String, u8>` in the image, and `BTreeSet<String>` here"]
    );
    assert_eq!(
        differences::<String<Small>, String>(),
        [format!("it is a `{}` zone, not a `Relocatable` one", Small::NAME)]
    );
}

#[test]
fn each_instance_of_a_generic_type_is_compared() {
    #[zoned]
    struct Cell<T>(T);

    #[zoned]
    struct Both<A, B>(A, B);

    assert_eq!(
        differences::<Both<Cell<u8>, Cell<i8>>, Both<Cell<u64>, Cell<u64>>>(),
        ["`Cell.0` is `u8` in the image, and `u64` here", "`Cell.0` is `i8` in the image, and `u64` here"]
    );
}

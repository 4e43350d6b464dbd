//! Version 1, which release 0.1.0 wrote.

use zonal::{Box, Nested, Relocatable, Vec, Zone, zoned};
use zonal_slab::Slab;
use zonal_writ::{Document, Writ, writ};

use super::{Catalog, catalog, check_catalog, check_document, document, opened, shelf};

const TYPED: &[u8] = include_bytes!("../../images/v1/typed.zone");
const SLAB: &[u8] = include_bytes!("../../images/v1/slab.zone");
const NESTED: &[u8] = include_bytes!("../../images/v1/nested.zone");
const DENSE: &[u8] = include_bytes!("../../images/v1/dense.zone");
const WRIT: &[u8] = include_bytes!("../../images/v1/writ.zone");

#[cfg_attr(test, test)]
pub fn version_1_still_opens() {
    check_catalog::<Relocatable>(TYPED);
    check_catalog::<Slab>(SLAB);
    opened(NESTED, shelf());
    check_document(WRIT);

    let dense = Document::from_bytes(DENSE).unwrap();
    let expected = Document::from_text(include_str!("../../images/v1/dense.writ")).unwrap();
    assert!(dense.usage().dense.count > 2);
    assert_eq!(dense.to_string(), expected.to_string());
    assert!(expected["map"].as_map().unwrap().iter().all(|(key, value)| dense["map"][key] == *value));
}

#[cfg_attr(test, test)]
pub fn a_slab_image_migrates_to_a_relocatable_zone_and_back() {
    let zone = Zone::<Catalog>::migrate_bytes(SLAB).unwrap();
    assert_eq!(zone, catalog());
    assert_eq!(Zone::<Catalog<Slab>>::migrate_bytes(&zone.to_bytes()).unwrap(), catalog());
}

#[cfg_attr(test, test)]
pub fn writ_values_migrate_with_the_struct_that_holds_them() {
    #[zoned(removed(libc, pages))]
    struct Later {
        #[zoned(default = writ!({ added: true }))]
        extra: Writ,
        heap: Nested<Vec<Nested<Writ>>>,
        notes: Vec<Option<Writ>>,
    }

    let zone = Zone::<Later>::migrate_bytes(NESTED).unwrap();
    assert_eq!(zone.notes[0].as_ref().unwrap().to_string(), r#"{tags: ["new", 1.5]}"#);
    assert_eq!(zone.notes[1].as_ref().unwrap().to_string(), "&1 [*1]");
    assert!(zone.extra["added"] == true && zone.heap[0]["depth"] == 2);
    let boxed = Zone::<Box<Writ>>::migrate_bytes(WRIT).unwrap();
    assert_eq!(boxed.to_string(), document().to_string());
    assert!(**Zone::<Box<Writ>>::migrate_bytes(DENSE).unwrap() == Document::from_bytes(DENSE).unwrap());
}

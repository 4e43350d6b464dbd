//! Safe programs that press on what the unsafe code assumes. Some fail only under AddressSanitizer, for which
//! `.ci/checks/address-sanitizer` builds this file alone.

use zonal::{Empty, Heap, Import, Ref, Zone, zoned};

#[test]
fn a_heap_edit_can_use_its_scope() {
    let mut map: zonal::HashMap<u32, u32, Heap> = Heap::build(Empty);
    Heap::edit(&mut map, |map| map.set([(1, 2)]));
    assert_eq!(map[&1], 2);
}

#[test]
fn an_object_that_is_imported_as_two_types_is_copied_twice() {
    #[zoned]
    #[derive(Debug, PartialEq)]
    struct Three<A, B> {
        first: Ref<A>,
        second: Ref<B>,
        third: Ref<A>,
    }

    let source = Zone::<Three<[u64; 1], [u64; 1]>>::build(|root| {
        let object = root.scope().add([1 << 40]);
        root.put(NewThree { first: object, second: object, third: object })
    });
    type Mixed = Zone<Three<[u64; 1], zonal::Vec<u64>>>;
    let copy = Mixed::from_bytes(&Mixed::new(Import(&*source)).to_bytes()).unwrap();
    assert_eq!((*copy.first, copy.second.as_slice()), ([1 << 40], &[1 << 40][..]));
    assert!(Ref::ptr_eq(&copy.first, &copy.third));
}

#[test]
fn a_text_tail_keeps_its_place_where_u8_names_another_type() {
    mod shadowed {
        #[expect(non_camel_case_types, dead_code)]
        type u8 = u64;

        #[zonal::zoned]
        pub struct Tailed {
            pub flag: bool,
            pub text: str,
        }
    }

    let place = zonal::Boxed(shadowed::NewTailed { flag: true, text: "1234567" });
    let zone = Zone::<zonal::Box<shadowed::Tailed>>::new(place);
    assert_eq!(zone.used_bytes(), 8 + 8 + 1 + 7);
}

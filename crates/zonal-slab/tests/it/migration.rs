//! Conversions into a slab zone and out of one, and shared keys that outlast collections.

use zonal::{Empty, Items, zoned};
use zonal_slab::{Collected, Ref, Slab, Zone};

#[zoned]
struct Before {
    owner: zonal::Ref<str>,
    users: zonal::Vec<zonal::Ref<str>>,
    sizes: zonal::BTreeMap<zonal::String, bool>,
}

#[zoned(from(bool => |&is_large| if is_large { Size::Large } else { Size::Small }))]
#[derive(Clone, Copy, Debug, PartialEq)]
enum Size {
    Small,
    Large,
}

#[zoned(in Slab)]
struct After {
    #[zoned(from(owner: Ref<str> => |owner| [owner]))]
    owners: zonal_slab::Vec<Ref<str>>,
    users: zonal::BTreeSet<Ref<str>, Slab>,
    sizes: zonal::HashMap<Ref<str>, Size, Slab>,
}

#[test]
fn conversions_run_into_a_slab_zone_and_out_of_one() {
    #[zoned(removed(users, sizes))]
    struct Later {
        #[zoned(from(owners: zonal::Vec<zonal::Ref<str>> => |owners| &*owners[0]))]
        owner: zonal::String,
    }

    let before = zonal::Zone::<Before>::build(|root| {
        let [bob, ada] = ["Bob", "Ada"].map(|name| root.scope().add::<str>(name));
        let sizes = Items((0..40).map(|n| (format!("file {n}"), n > 30)));
        root.put(NewBefore { owner: bob, users: [bob, ada], sizes })
    });
    let after = Zone::<After>::migrate_bytes(&before.to_bytes()).unwrap();
    assert!(Ref::ptr_eq(&after.owners[0], after.users.get("Bob").unwrap()));
    assert_eq!((after.sizes["file 30"], after.sizes["file 31"]), (Size::Small, Size::Large));
    assert_eq!(zonal::Zone::<Later>::migrate_bytes(&after.to_bytes()).unwrap().owner, "Bob");
}

#[test]
fn a_map_keeps_its_shared_keys_alive_and_finds_them() {
    let mut zone = Zone::<After>::new(NewAfter { owners: Empty, users: Empty, sizes: Empty });
    for round in 0..4 {
        zone.edit(|z| {
            for n in 0..200 {
                let name = z.add::<str>(format!("round {round}, name {n}").as_str());
                z.sizes_mut().insert(name, Size::Small);
                z.users_mut().insert(name);
            }
            z.sizes_mut().retain(|name, _| name.ends_with('7'));
            z.users_mut().retain(|name| name.ends_with("17"));
        });
        zone.collect();
    }
    let reopened = Zone::<After>::from_bytes(&zone.to_bytes()).unwrap();
    zone.compact();
    for zone in [zone, reopened] {
        assert_eq!((zone.sizes.len(), zone.users.len()), (80, 8));
        assert!(
            zone.users.iter().all(|name| Ref::ptr_eq(name, zone.sizes.get_key_value(&**name).unwrap().0))
        );
        assert!(zone.sizes.contains_key("round 0, name 197") && zone.users.contains("round 0, name 117"));
    }
}

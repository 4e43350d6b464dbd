//! Links into a migrated zone, and zones nested in one.

use zonal::{Empty, Link, Nested, Ref, Region, Root, String, Vec, Zone, ZoneId, zoned};

use super::{migrated, refusal, v1, v2};
use crate::examples::custom_zone::Small;

#[test]
fn links_survive_the_migration_of_either_end() {
    let mut index = v1::index(None);
    index.set_id(ZoneId::new(7).unwrap());
    let [listed, withdrawn, unlisted] = index.edit(|z| {
        let mut links =
            ["package-2", "package-3"].map(|name| z.export(z.handle(&z.by_name[name])).unwrap()).to_vec();
        let priority = v1::Priority::Optional;
        let unlisted = z.add(v1::NewPackage {
            title: "only exported",
            size: 70_000,
            md5: [0; 16],
            home: "",
            priority,
            deps: Empty,
        });
        links.push(z.export(unlisted).unwrap());
        z.withdraw(links[1]).unwrap();
        <[_; 3]>::try_from(links).unwrap()
    });
    let links: Zone<Vec<Link<v2::Package>>> =
        migrated(&Zone::<[Link<v1::Package>; 3]>::new([listed, withdrawn, unlisted]));
    let mut zone: Zone<v2::Index> = migrated(&index);
    assert!(std::ptr::eq(zone.resolve(links[0]).unwrap(), &*zone.by_name["package-2"]));
    assert_eq!(zone.resolve(links[1]).err(), Some(zonal::LinkError::Withdrawn));
    assert_eq!(zone.resolve(links[2]).unwrap().name, "only exported");
    assert_eq!(zone.edit(|z| z.export(z.handle(&z.by_name["package-3"]))).unwrap().number(), 3);

    #[zoned(removed(by_name))]
    struct Emptied<T> {
        #[zoned(default)]
        other: Vec<Ref<T>>,
    }

    #[zoned(removed(title, md5, home, priority, deps))]
    struct Package {
        size: u16,
    }

    assert_eq!(refusal::<Emptied<Package>>(&index), "at /(export 2)/size, 70000 does not fit in `u16`");
    assert!(refusal::<Emptied<u8>>(&index).starts_with("its exports of `Package` would be lost"));
}

#[test]
fn nested_zones_are_migrated_with_their_parent() {
    #[zoned]
    struct Shelf<A: Root<Discipline: Region>> {
        pages: Vec<Nested<A>>,
        cover: Nested<String>,
    }

    let mut page = v1::index(None);
    page.set_id(ZoneId::new(3).unwrap());
    let cover = Zone::<String>::new("as it was");
    let shelf = Zone::<Shelf<v1::Index>>::new(NewShelf { pages: [&page, &v1::index(None)], cover: &cover });
    let shelf: Zone<Shelf<v2::Index<Small>>> = migrated(&shelf);
    assert_eq!(shelf.pages[0].to_bytes(), migrated::<v2::Index<Small>>(&page).to_bytes());
    assert_eq!(
        (shelf.pages[0].to_zone().unwrap().id(), shelf.pages[1].to_zone().unwrap().id()),
        (page.id(), None)
    );
    assert_eq!(*shelf.cover, "as it was");

    let pages = [&page, &v1::index(Some(v1::Priority::Extra))];
    let shelf = Zone::<Shelf<v1::Index>>::new(NewShelf { pages, cover: &cover });
    assert!(refusal::<Shelf<v2::Index>>(&shelf).starts_with("at /pages/1/by_name/package-8/priority, "));
}

#[test]
fn deeply_nested_zones_need_little_stack() {
    #[zoned]
    struct Doll<N> {
        size: N,
        inner: Vec<Nested<Self>>,
    }

    let nest = |depth: u16| {
        let smallest = Zone::<Doll<u16>>::new(NewDoll { size: 0, inner: Empty });
        (1..=depth).fold(smallest, |inner, size| Zone::new(NewDoll { size, inner: [&inner] }))
    };
    let migrate = move || {
        let dolls: Zone<Doll<f32>> = migrated(&nest(1000));
        let sizes = std::iter::successors(Some(&*dolls), |doll| doll.inner.first().map(|inner| &**inner));
        assert!(sizes.map(|doll| doll.size as u16).eq((0..=1000).rev()));
        assert_eq!(refusal::<Doll<f32>>(&nest(1001)), "its zones nest more than 1000 deep");
    };
    std::thread::Builder::new().stack_size(crate::SMALL_STACK).spawn(migrate).unwrap().join().unwrap();
}

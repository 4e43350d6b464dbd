//! Conversions among shared objects, cycles and exports.

use zonal::{Empty, Items, Link, Ref, String, Vec, Zone, ZoneId, with, zoned};

use super::{migrated, refusal, v1};

#[zoned]
struct User {
    name: String,
    boss: Option<Ref<User>>,
}

#[zoned]
struct Team<P> {
    projects: Vec<P>,
    users: Vec<Ref<User>>,
}

#[zoned]
struct Owned {
    owner: Ref<User>,
}

/// Two users who are each other's boss, with a project each, and a link to the first.
fn team() -> (Zone<Team<Owned>>, Link<User>) {
    let mut zone = Zone::<Team<Owned>>::new(NewTeam { projects: Empty, users: Empty });
    zone.set_id(ZoneId::new(1).unwrap());
    let link = zone.edit(|z| {
        let ada = z.add(NewUser { name: "Ada", boss: Empty });
        let bob = z.add(NewUser { name: "Bob", boss: Some(ada) });
        z[ada].boss_mut().set(Some(bob));
        z.users_mut().extend([ada, bob]);
        z.projects_mut().extend([bob, bob].map(|owner| NewOwned { owner }));
        z.export(ada).unwrap()
    });
    (zone, link)
}

#[test]
fn a_ref_that_a_conversion_passes_on_leads_to_the_same_object() {
    #[zoned]
    struct Project {
        #[zoned(from(owner: Ref<User> => |owner| &owner.name[..]))]
        label: Ref<str>,
        #[zoned(from(owner: Ref<User> => |owner| Items(owner.boss.iter().chain([owner]))))]
        owners: Vec<Ref<User>>,
    }

    let (zone, link) = team();
    let zone: Zone<Team<Project>> = migrated(&zone);
    for project in &zone.projects {
        assert_eq!((&*project.label, project.owners.len()), ("Bob", 2));
        assert!(project.owners.iter().zip(&zone.users).all(|(owner, user)| Ref::ptr_eq(owner, user)));
    }
    assert!(std::ptr::eq(zone.resolve(link).unwrap(), &*zone.users[0]));
    assert_eq!(zonal::image::Header::read(&zone.to_bytes()).unwrap().shared, 4);
}

#[test]
fn an_export_that_a_conversion_may_have_replaced_is_refused() {
    #[zoned]
    struct Project {
        #[zoned(from(owner: Ref<User> => |old| with(move |slot| {
            let copy = slot.scope().import(old);
            slot.put(copy)
        })))]
        lead: Ref<User>,
    }

    let (mut zone, link) = team();
    assert!(refusal::<Team<Project>>(&zone).starts_with("at /(export 0), the object is exported"));
    zone.edit(|z| z.withdraw(link).map(drop)).unwrap();
    assert_eq!(migrated::<Team<Project>>(&zone).projects[0].lead.name, "Bob");
}

#[zoned]
struct Index<P> {
    by_name: zonal::HashMap<String, Ref<P>>,
}

#[test]
fn fields_convert_within_a_cycle() {
    #[zoned(removed(title, md5, home, priority))]
    struct Package {
        #[zoned(from(u32 => |bytes| format!("{bytes} B")))]
        size: String,
        deps: Vec<Ref<Package>>,
    }

    let zone: Zone<Index<Package>> = migrated(&v1::index(None));
    assert_eq!(zone.by_name["package-0"].deps[0].size, "800 B");
    assert!(Ref::ptr_eq(&zone.by_name["package-0"].deps[0], &zone.by_name["package-8"]));
}

#[test]
fn a_conversion_that_needs_its_own_result_is_refused_only_in_a_cycle() {
    #[zoned(removed(title, size, md5, home, priority))]
    struct Package {
        #[zoned(from(deps: Vec<Ref<Package>> => |deps| deps.iter().map(|dep| dep.depth + 1).max().unwrap_or(0)))]
        depth: u32,
        deps: Vec<Ref<Package>>,
    }

    let mut index = v1::index(None);
    let message = refusal::<Index<Package>>(&index);
    assert!(
        message.starts_with("at /by_name/package-0/deps, ") && message.contains("in a cycle"),
        "{message}"
    );
    index.edit(|z| {
        let first = z.handle(&z.by_name["package-0"]);
        z[first].deps_mut().clear();
    });
    assert_eq!(migrated::<Index<Package>>(&index).by_name["package-8"].depth, 8);
}

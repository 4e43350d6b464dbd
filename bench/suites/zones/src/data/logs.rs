//! Seeded web server log records.

use fastrand::Rng;
use rkyv::Archived;
use zonal::{Arena, Zone};

use super::{both_sides, weigh};
use crate::images::Data;

pub const BYTES_EACH: usize = 140;

both_sides! {
    pub struct Log {
        pub address: [u8; 4],
        pub status: u16,
        pub identity: String,
        pub user: String,
        pub date: String,
        pub request: String,
        pub bytes: u64,
    }
}

pub struct Logs(Vec<owned::Log>);

impl Logs {
    pub fn new(count: usize) -> Logs {
        let mut rng = Rng::with_seed(2);
        Logs((0..count).map(|_| random_log(&mut rng)).collect())
    }
}

fn random_log(rng: &mut Rng) -> owned::Log {
    let mut pick = |choices: &[&'static str]| choices[rng.usize(..choices.len())];
    let user = pick(&["-", "-", "-", "-", "admin", "backup", "monitoring", "deploy-agent", "guest"]);
    let (month, method) =
        (pick(&["Jan", "Apr", "Jul", "Oct"]), pick(&["GET", "GET", "GET", "POST", "PUT", "DELETE"]));
    let route = pick(&[
        "/",
        "/login",
        "/api/v2/orders",
        "/static/images/thumbnails",
        "/search?sort=newest&page=",
        "/cart",
    ]);
    let (day, hour, minute, second) = (rng.u8(1..29), rng.u8(..24), rng.u8(..60), rng.u8(..60));
    owned::Log {
        address: rng.u32(..).to_le_bytes(),
        status: [200, 200, 200, 304, 404, 500][rng.usize(..6)],
        identity: "-".into(),
        user: user.into(),
        date: format!("{day:02}/{month}/2026:{hour:02}:{minute:02}:{second:02} +0000"),
        request: format!("{method} {route}{} HTTP/1.1", rng.u64(..) >> rng.u32(24..64)),
        bytes: rng.u64(..1_000_000),
    }
}

macro_rules! scan {
    ($logs:expr) => {
        $logs.iter().fold(0, |sum, log| {
            sum + u64::from(log.address[3])
                + u64::from(u16::from(log.status))
                + u64::from(log.bytes)
                + weigh(&log.identity)
                + weigh(&log.user)
                + weigh(&log.date)
                + weigh(&log.request)
        })
    };
}

impl Data for Logs {
    type Zoned = zonal::Vec<zoned::Log>;
    type Owned = Vec<owned::Log>;

    fn build_zone(&self, arena: Arena) -> Zone<Self::Zoned> {
        let logs = self.0.iter().map(|log| zoned::NewLog {
            address: log.address,
            status: log.status,
            identity: &log.identity,
            user: &log.user,
            date: &log.date,
            request: &log.request,
            bytes: log.bytes,
        });
        Zone::new_in(arena, logs)
    }

    fn owned(&self) -> &Self::Owned {
        &self.0
    }

    fn records(&self) -> usize {
        self.0.len()
    }

    fn grow_zone(&self, zone: &mut Zone<Self::Zoned>, record: usize) {
        zone.edit(|z| z[record].request_mut().push_str(" (retried)"));
    }

    fn grow_owned(&self, owned: &mut Self::Owned, record: usize) {
        owned[record].request.push_str(" (retried)");
    }

    fn scan_zoned(root: &Self::Zoned) -> u64 {
        scan!(root)
    }

    fn scan_archived(root: &Archived<Self::Owned>) -> u64 {
        scan!(root)
    }
}

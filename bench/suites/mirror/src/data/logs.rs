//! Lines of a web server's log: flat records that are mostly text.

use fastrand::Rng;

use super::{model, pick};

model! {
    pub struct Line {
        pub client: [u8; 4],
        pub identity: String,
        pub user: String,
        pub time: String,
        pub request: String,
        pub status: u16,
        pub sent: u64,
    }
}

const USERS: [&str; 9] = ["-", "-", "-", "-", "admin", "backup", "monitoring", "deploy-agent", "guest"];
const METHODS: [&str; 6] = ["GET", "GET", "GET", "POST", "PUT", "DELETE"];
const ROUTES: [&str; 6] =
    ["/", "/login", "/api/v2/orders/", "/static/images/thumbnails/", "/search?sort=newest&page=", "/cart/"];

pub fn line(rng: &mut Rng) -> Line {
    let (day, month) = (rng.u8(1..29), pick(rng, &["Jan", "Apr", "Jul", "Oct"]));
    let (hour, minute, second) = (rng.u8(..24), rng.u8(..60), rng.u8(..60));
    let (method, route, id) = (pick(rng, &METHODS), pick(rng, &ROUTES), rng.u64(..) >> rng.u32(24..64));
    Line {
        client: rng.u32(..).to_le_bytes(),
        identity: "-".into(),
        user: pick(rng, &USERS).into(),
        time: format!("{day:02}/{month}/2026:{hour:02}:{minute:02}:{second:02} +0000"),
        request: format!("{method} {route}{id} HTTP/1.1"),
        status: [200, 200, 200, 304, 404, 500][rng.usize(..6)],
        sent: rng.u64(..1_000_000),
    }
}

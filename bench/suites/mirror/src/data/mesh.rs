//! A mesh of triangles: nothing but numbers.

use fastrand::Rng;

use super::model;

model! {
    pub struct Triangle {
        pub a: Point,
        pub b: Point,
        pub c: Point,
        pub normal: Point,
    }

    pub struct Point {
        pub x: f32,
        pub y: f32,
        pub z: f32,
    }
}

pub fn triangle(rng: &mut Rng) -> Triangle {
    let mut point = || Point { x: rng.f32(), y: rng.f32(), z: rng.f32() };
    Triangle { a: point(), b: point(), c: point(), normal: point() }
}

//! Times sonic-rs for the suite, which starts this program and talks to it in lines of JSON.
//!
//! The first line gives a text, the same text minified, a path and a new string. Each later line names a job and a
//! number of calls. The answer is the seconds that one call took, or for no calls what the job gives, as JSON.

use std::io::{self, BufRead};

use sonic_rs::{JsonValueMutTrait, JsonValueTrait, LazyValue, PointerNode, Value};
use zonal_bench::sample;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Parses all, changes one value and prints all.
fn edit(stored: &[u8], path: &[PointerNode], new: &str) -> Vec<u8> {
    let mut value: Value = sonic_rs::from_slice(stored).unwrap();
    *value.pointer_mut(path).unwrap() = new.into();
    sonic_rs::to_vec(&value).unwrap()
}

/// Checks all without building a value, finds the old value's text, and copies the rest around the new one.
fn splice(stored: &[u8], path: &[PointerNode], new: &str) -> Vec<u8> {
    sonic_rs::from_slice::<LazyValue<'_>>(stored).unwrap();
    // SAFETY: the bytes have just been found to be JSON.
    let old = unsafe { sonic_rs::get_unchecked(stored, path) }.unwrap();
    let (before, rest) = stored.split_at(old.as_raw_str().as_ptr().addr() - stored.as_ptr().addr());
    [before, &sonic_rs::to_vec(new).unwrap(), &rest[old.as_raw_str().len()..]].concat()
}

fn main() {
    let mut lines = io::stdin().lock().lines().map(Result::unwrap);
    let (text, minified, steps, new): (String, String, Vec<Value>, String) =
        sonic_rs::from_str(&lines.next().unwrap()).unwrap();
    let path: Vec<PointerNode> = steps
        .iter()
        .map(|step| step.as_str().map_or_else(|| (step.as_u64().unwrap() as usize).into(), PointerNode::from))
        .collect();
    let load = || sonic_rs::from_str::<Value>(&text).unwrap();
    let value = load();
    for line in lines {
        let (job, calls): (String, u32) = sonic_rs::from_str(&line).unwrap();
        let answer = |mut side: &dyn Fn() -> Vec<u8>| match calls {
            0 => String::from_utf8(side()).unwrap(),
            _ => sample(&mut side, calls).to_string(),
        };
        let answer = match job.as_str() {
            "load" => sample(&mut &load, calls).to_string(),
            "print" => answer(&|| sonic_rs::to_vec(&value).unwrap()),
            "edit" => answer(&|| edit(minified.as_bytes(), &path, &new)),
            "splice" => answer(&|| splice(minified.as_bytes(), &path, &new)),
            _ => panic!("there is no job {job}"),
        };
        println!("{answer}");
    }
}

//! The programs in `tests/ui` must not compile, and each must fail where and how its `.errors` file says.
//!
//! Only each error's headline is pinned, since its notes vary with the components installed. A compiler's wording
//! changes between releases, so on any but the one that wrote the files just the first error's line and code count.
//! `ZONAL_PIN_ERRORS=1` writes the files anew.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const WROTE_THE_FILES: bool = rustversion::cfg!(stable(1.95));

/// Builds every program as a binary of one package, one at a time, and returns the compiler's output.
fn build(programs: &[PathBuf]) -> String {
    let (zonal, project) =
        (Path::new(env!("CARGO_MANIFEST_DIR")), Path::new(env!("CARGO_TARGET_TMPDIR")).join("misuse"));
    let target =
        |path: &PathBuf| format!("[[bin]]\nname = {:?}\npath = {path:?}\n", path.file_stem().unwrap());
    let targets: String = programs.iter().map(target).collect();
    let manifest = format!(
        "[package]\nname = 'misuse'\nedition = '2024'\n[workspace]\n[dependencies]\nzonal.path = {zonal:?}\n{targets}"
    );
    fs::create_dir_all(&project).unwrap();
    fs::write(project.join("Cargo.toml"), manifest).unwrap();
    let lock = zonal.ancestors().map(|folder| folder.join("Cargo.lock")).find(|lock| lock.exists()).unwrap();
    fs::copy(lock, project.join("Cargo.lock")).unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "build",
        "--offline",
        "--keep-going",
        "--jobs=1",
        "--color=never",
        "--message-format=short",
        "--target-dir=target",
    ]);
    String::from_utf8(cargo.current_dir(project).output().unwrap().stderr).unwrap()
}

/// The errors in `program`, each as `line: error[code]: headline`. An error in the library's source has line 0.
fn errors_in(program: &Path, output: &str) -> Vec<String> {
    let Some((before, _)) = output.split_once(&format!("(bin {:?})", program.file_stem().unwrap())) else {
        return Vec::new();
    };
    let error = |text: &str| {
        let (place, error) = text.split_once(": error")?;
        let line =
            if place.contains(program.file_name()?.to_str()?) { place.rsplit(':').nth(1)? } else { "0" };
        Some(format!("{line}: error{error}"))
    };
    let mut errors: Vec<String> =
        before.rsplit("could not compile").nth(1).unwrap().lines().filter_map(error).collect();
    errors.dedup();
    errors
}

#[test]
fn misuse_does_not_compile() {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ui")).unwrap();
    let mut programs: Vec<PathBuf> = files.map(|entry| entry.unwrap().path()).collect();
    programs.retain(|path| path.extension().is_some_and(|extension| extension == "rs"));
    let output = build(&programs);
    for program in &programs {
        let (errors, file) = (errors_in(program, &output), program.with_extension("errors"));
        assert!(!errors.is_empty(), "{program:?} has no error:\n{output}");
        if env::var_os("ZONAL_PIN_ERRORS").is_some() {
            fs::write(&file, errors.join("\n") + "\n").unwrap();
        }
        let pinned = fs::read_to_string(file).unwrap();
        if WROTE_THE_FILES {
            assert_eq!(errors, pinned.lines().collect::<Vec<_>>(), "{program:?}");
        } else {
            let first: String = pinned.split_inclusive(':').take(2).collect();
            assert!(
                errors.iter().any(|error| error.starts_with(&first)),
                "{program:?} lacks {first}\n{errors:#?}"
            );
        }
    }
}

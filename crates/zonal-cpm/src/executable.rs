//! From Scheme source to the bytes of a `.COM` file.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::Path;

use zonal_scheme::ir::{Expr, Literal, Primitive, Program, SiteId, with_deep_stack};
use zonal_scheme::{Location, Machine, Options, Source};
use zonal_slab::packed::{Geometry, Narrow};

use crate::asm::{AsmError, Assembly, ORIGIN, Section, assemble};
use crate::codegen::{Generated, generate};
use crate::flow::Flow;
use crate::{Part, Space, runtime};

/// No CP/M leaves a program more than this.
const HIGHEST_MEMORY_TOP: u16 = 0xfe00;
/// Literals that no run reaches are left out, but a program with more than this is refused before that is worked out.
const MOST_LITERAL_BYTES: usize = 1 << 20;

/// Why a program could not be built.
///
/// ```
/// use zonal_cpm::{BuildError, Executable};
/// use zonal_scheme::Source;
///
/// let unclosed = Executable::build(&Source::new("typo.scm", "(display 1"));
/// assert!(matches!(unclosed, Err(BuildError::Source(_))));
/// ```
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// The source has an error, or uses a feature that the Z80 target lacks.
    #[error(transparent)]
    Source(#[from] zonal_scheme::Error),
    /// The program could not start on any CP/M system.
    #[error(
        "error: the program is too large for memory: it needs {bytes} bytes, and CP/M has at most {room}"
    )]
    TooLarge {
        /// What it needs before it has any heap.
        bytes: usize,
        /// The largest transient program area.
        room: usize,
    },
}

/// How to build a program. See [`Executable::build_with`].
#[derive(Clone, Copy, Debug, Default)]
pub struct BuildOptions {
    /// Include floats and 32-bit integers, even if the source does not appear to need them.
    pub wide: bool,
    /// Makes an uncaught error print the procedure and the line where it happened.
    pub trace: bool,
}

/// A compiled program for CP/M 2.2 on a Z80.
///
/// ```
/// use zonal_cpm::Executable;
/// use zonal_scheme::Source;
///
/// let executable = Executable::build(&Source::new("hello.scm", r#"(display "hello")"#))?;
/// assert!(executable.bytes().len() < 1024 && executable.listing().contains("hello"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Executable {
    assembly: Assembly,
    program: Program,
    /// The Scheme names of functions, by their labels.
    names: HashMap<String, String>,
    /// The user's calls, by their return addresses.
    sites: HashMap<u16, SiteId>,
}

impl Executable {
    /// Compiles a program, with those parts of the library and the runtime that it can reach.
    ///
    /// [`Executable`] has an example.
    ///
    /// # Errors
    ///
    /// If the source does not compile, or the program is too large for memory.
    pub fn build(source: &Source) -> Result<Executable, BuildError> {
        Executable::build_with(source, BuildOptions::default())
    }

    /// As [`build`](Executable::build), with options.
    ///
    /// ```
    /// use zonal_cpm::{BuildOptions, Executable};
    /// use zonal_scheme::Source;
    ///
    /// let source = Source::new("cube.scm", "(display (expt (read) 3))");
    /// let wide = Executable::build_with(&source, BuildOptions { wide: true, ..BuildOptions::default() })?;
    /// assert!(wide.bytes().len() > Executable::build(&source)?.bytes().len());
    /// # Ok::<(), zonal_cpm::BuildError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`build`](Self::build).
    pub fn build_with(
        source: &Source,
        BuildOptions { wide, trace }: BuildOptions,
    ) -> Result<Executable, BuildError> {
        let program = zonal_scheme::compile_with(
            source,
            &Options { machine: Machine::Cpm, wide, ..Options::default() },
        )?;
        let too_large =
            |bytes| BuildError::TooLarge { bytes, room: usize::from(HIGHEST_MEMORY_TOP - ORIGIN) };
        let data = program.literals.iter().map(literal_bytes).sum();
        if data > MOST_LITERAL_BYTES {
            return Err(too_large(data));
        }
        let name = Path::new(source.name()).file_stem().unwrap_or_default().to_string_lossy().to_uppercase();
        let generated = with_deep_stack(|| {
            let flow = Flow::of(&program);
            refuse_the_impossible(&program, &flow).map(|()| generate(&program, &flow, &name, trace))
        })?;
        let assembly = match assemble(&sections(&generated, program.fault_handler.is_some())) {
            Ok(assembly) => assembly,
            Err(AsmError::TooLarge { bytes }) => return Err(too_large(bytes)),
            Err(AsmError::Invalid { line, problem }) => panic!("the compiler wrote `{line}`: {problem}"),
        };
        let calls = generated.program.sites.iter();
        let sites = calls
            .filter_map(|(&line, &site)| Some((*assembly.line_ends.get(&("program", line))?, site)))
            .collect();
        let executable = Executable { assembly, program, names: generated.names, sites };
        if executable.least_memory_top() > HIGHEST_MEMORY_TOP {
            return Err(too_large((executable.least_memory_top() - ORIGIN).into()));
        }
        Ok(executable)
    }

    /// Warnings of undefined names and of calls with the wrong number of arguments, in source order. There are at
    /// most 100.
    ///
    /// ```
    /// let executable = zonal_cpm::Executable::build(&zonal_scheme::Source::new("typo.scm", "(dispaly 1)"))?;
    /// assert_eq!(executable.warnings()[0].message(), "`dispaly` is not defined");
    /// # Ok::<(), zonal_cpm::BuildError>(())
    /// ```
    pub fn warnings(&self) -> &[zonal_scheme::Error] {
        &self.program.warnings
    }

    /// Whether it may read the console a key at a time.
    ///
    /// ```
    /// let executable = zonal_cpm::Executable::build(&zonal_scheme::Source::new("key.scm", "(read-key)"))?;
    /// assert!(executable.reads_keys());
    /// # Ok::<(), zonal_cpm::BuildError>(())
    /// ```
    pub fn reads_keys(&self) -> bool {
        self.symbol("poll_key").or(self.symbol("call_bdos")).is_some()
    }

    /// The contents of the `.COM` file.
    pub fn bytes(&self) -> &[u8] {
        &self.assembly.bytes
    }

    /// The whole program as commented assembly source, from which the assembler pasmo makes the same bytes.
    pub fn listing(&self) -> &str {
        &self.assembly.listing
    }

    /// What takes up the file's bytes.
    pub fn space(&self) -> Space {
        let sizes = self.assembly.sizes.iter().filter(|(.., bytes)| *bytes > 0);
        let part = |(section, label, bytes): &(&'static str, String, usize)| Part {
            section,
            name: self.names.get(label).unwrap_or(label).clone(),
            bytes: *bytes,
        };
        Space { parts: sizes.map(part).collect(), heap_start: self.heap_start() }
    }

    /// The address from which the heap and the stack share memory.
    pub fn heap_start(&self) -> u16 {
        self.assembly.symbols["FIRST_HEAP_PAGE"] as u16 * Narrow::PAGE as u16
    }

    /// The least [`memory_top`](crate::System::memory_top) with which the program starts.
    pub fn least_memory_top(&self) -> u16 {
        self.assembly.symbols["least_top"] as u16
    }

    /// The value of `memory_top` that leaves this many bytes for the heap and the stack together.
    ///
    /// ```
    /// use zonal_cpm::{Executable, System};
    /// use zonal_scheme::Source;
    ///
    /// let executable = Executable::build(&Source::new("hello.scm", r#"(display "hello")"#))?;
    /// let system = System { memory_top: executable.memory_top_for(8192).unwrap(), ..System::default() };
    /// assert!(system.memory_top > executable.heap_start());
    /// assert!(executable.memory_top_for(1 << 20).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If no `memory_top` does. The error is the range of sizes that are possible.
    pub fn memory_top_for(&self, bytes: usize) -> Result<u16, RangeInclusive<u16>> {
        let room = self.least_memory_top() - self.heap_start()..=HIGHEST_MEMORY_TOP - self.heap_start();
        let bytes = u16::try_from(bytes).ok().filter(|bytes| room.contains(bytes));
        bytes.map(|bytes| self.heap_start() + bytes).ok_or(room)
    }

    /// The value of a symbol, if it is linked.
    pub(crate) fn symbol(&self, name: &str) -> Option<u16> {
        self.assembly.symbols.get(name).map(|&value| value as u16)
    }

    /// The place of the user's call that returns to an address.
    pub(crate) fn call_before(&self, address: u16) -> Option<Location> {
        self.sites.get(&address).map(|&site| self.program.locate(site))
    }
}

pub(crate) fn sections(generated: &Generated, has_handler: bool) -> Vec<Section> {
    let (constants, tables) = runtime::definitions(has_handler);
    let sections = [
        ("runtime", constants + &runtime::SOURCE.join("\n") + &tables),
        ("messages", generated.faults.clone()),
        ("stubs", generated.stubs.clone()),
        ("library", generated.library.lines.join("\n")),
        ("program", generated.program.lines.join("\n")),
        ("data", generated.data.clone()),
        ("memory", runtime::MEMORY.into()),
    ];
    sections.into_iter().map(|(name, source)| Section { name, source }).collect()
}

fn literal_bytes(literal: &Literal) -> usize {
    match literal {
        Literal::Pair(..) => Narrow::PAIR_SIZE,
        Literal::Value(_) => Narrow::BODY + 4,
        Literal::Symbol(codes) | Literal::String(codes) => Narrow::BODY + codes.len(),
        Literal::Bytevector(bytes) => Narrow::BODY + bytes.len(),
        Literal::Vector(elements) => Narrow::BODY + elements.len() * Narrow::CELL,
    }
}

fn refuse_the_impossible(program: &Program, flow: &Flow) -> Result<(), zonal_scheme::Error> {
    let most_captures =
        (Narrow::DEFAULT_CLASSES[Narrow::DEFAULT_CLASSES.len() - 1] - Narrow::BODY) / Narrow::WORD;
    for function in &program.functions {
        for expr in function.body.descendants().filter(|expr| flow.is_reached(expr)) {
            let (site, problem) = match expr {
                Expr::Closure(_, bindings, site) if bindings.len() > most_captures => {
                    (site, format!("on cpm a procedure can capture at most {most_captures} local variables"))
                }
                Expr::Primitive(primitive, _, site) if *primitive >= Primitive::Modulo => (
                    site,
                    format!(
                        "`{}` is not available on cpm",
                        program.sites[site.0].procedure.as_ref().unwrap_or(&function.name)
                    ),
                ),
                _ => continue,
            };
            return Err(zonal_scheme::Error::at(program, *site, problem));
        }
    }
    Ok(())
}

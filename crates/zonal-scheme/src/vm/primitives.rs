//! Every primitive in general, with all its checks.

use std::hash::{BuildHasher, RandomState};
use std::time::{SystemTime, UNIX_EPOCH};

use rustc_hash::FxBuildHasher;
use zonal_slab::packed::{Subtype, Tag};

use super::Vm;
use super::trap::Trap;
use super::word::{self, BYTEVECTOR, Model, SYMBOL, UNSPECIFIED, Word, boolean, float, immediate, integer};
use crate::ErrorKind;
use crate::ir::{Fault, Primitive as P};

/// With no more files open than this, a failure to open another has some other cause.
const FEW_FILES: usize = 16;

pub fn tagged<G: Model>(word: Word<G>, tag: Tag, fault: Fault) -> Result<Word<G>, Trap<G>> {
    if word.tag == tag { Ok(word) } else { Err(Trap::Fault(fault, word)) }
}

pub fn string<G: Model>(word: Word<G>) -> Result<Word<G>, Trap<G>> {
    tagged(word, Tag::String, Fault::NotString)
}

/// An integer from 0 up to, but not including, `end`.
fn below<G: Model>(word: Word<G>, end: usize) -> Result<usize, Trap<G>> {
    let value = usize::try_from(tagged(word, Tag::Integer, Fault::NotInteger)?.signed());
    value.ok().filter(|&value| value < end).ok_or(Trap::Fault(Fault::OutOfRange, word))
}

fn natural<G: Model>(word: Word<G>) -> Result<usize, Trap<G>> {
    below(word, usize::MAX)
}

fn code<G: Model>(word: Word<G>) -> Result<u32, Trap<G>> {
    word::code_of(word).ok_or(Trap::Fault(Fault::NotCharacter, word))
}

impl<G: Model> Vm<G> {
    fn object(&self, word: Word<G>, subtype: Subtype, fault: Fault) -> Result<Word<G>, Trap<G>> {
        if word::is_object(&self.heap, word, subtype) { Ok(word) } else { Err(Trap::Fault(fault, word)) }
    }

    /// The operands are still in their registers, so they are roots.
    pub(super) fn primitive(&mut self, primitive: P, operands: [Word<G>; 5]) -> Result<Word<G>, Trap<G>> {
        let [a, b, c, d, _] = operands;
        if let Some(result) = self.number_primitive(primitive, operands)? {
            return Ok(result);
        }
        let pair = || tagged(a, Tag::Pair, Fault::NotPair);
        match primitive {
            P::CharacterToInteger => return Ok(integer(code(a)?.into())),
            P::IntegerToCharacter if word::is_character_code::<G>(natural(a)? as i64) => {
                return Ok(word::character(a.bits() as u32));
            }
            P::IntegerToCharacter => return Err(Trap::Fault(Fault::OutOfRange, a)),
            P::Cons => return self.cons(a, b),
            P::Car => return Ok(self.heap.car(pair()?)),
            P::Cdr => return Ok(self.heap.cdr(pair()?)),
            P::SetCar => self.heap.set_car(pair()?, b),
            P::SetCdr => self.heap.set_cdr(pair()?, b),
            P::MakeBinding => return self.allocate(G::CELL, |heap, roots| heap.binding(a, roots)),
            P::RecordRef | P::RecordSet if word::record_type(&self.heap, a) != Some(b) => {
                return Err(Trap::Fault(Fault::NotRecord, a));
            }
            P::RecordRef => {
                return self.heap.element(a, natural(c)? + 1).ok_or(Trap::Fault(Fault::NotRecord, a));
            }
            P::RecordSet => {
                self.heap.set_element(a, natural(c)? + 1, d).ok_or(Trap::Fault(Fault::NotRecord, a))?
            }
            P::Visit => return self.visit(a, b != boolean(false)),
            P::ForgetVisits => self.forget_visits(),
            P::Hash => return Ok(integer((FxBuildHasher.hash_one(a.bits()) >> 1) as i64)),
            P::Entropy => return Ok(integer((RandomState::new().hash_one(()) >> 49) as i64)),
            P::Exit => return Err(Trap::Stop(ErrorKind::Exit(a.signed().try_into().unwrap_or(1)))),
            P::Uncaught => return Err(Trap::Uncaught(a)),
            P::Foreign => return self.foreign(natural(a)?, b),
            _ => return self.sequence_primitive(primitive, operands),
        }
        Ok(immediate(UNSPECIFIED))
    }

    fn sequence_primitive(&mut self, primitive: P, operands: [Word<G>; 5]) -> Result<Word<G>, Trap<G>> {
        let [a, b, c, d, e] = operands;
        let (length, unit) = match primitive {
            P::VectorLength | P::VectorRef | P::VectorSet => {
                (self.heap.length(tagged(a, Tag::Vector, Fault::NotVector)?), 1)
            }
            P::StringLength | P::StringRef | P::StringSet => {
                (self.heap.length(string(a)?) / G::CHARACTER, G::CHARACTER)
            }
            P::BytevectorLength | P::BytevectorRef | P::BytevectorSet => {
                (self.heap.length(self.object(a, BYTEVECTOR, Fault::NotBytevector)?), 1)
            }
            P::MakeVector => return self.vector(natural(a)?, b),
            P::MakeString => {
                let (bytes, fill) = (natural(a)?.saturating_mul(G::CHARACTER), code(b)?);
                let made = self.blank(Subtype::STRING, bytes)?;
                if fill != 0 {
                    self.heap
                        .bytes_mut(made)
                        .chunks_exact_mut(G::CHARACTER)
                        .for_each(|unit| word::store_code(unit, fill));
                }
                return Ok(made);
            }
            P::MakeBytevector => {
                let (length, fill) = (natural(a)?, below(b, 256)?);
                let made = self.blank(BYTEVECTOR, length)?;
                self.heap.bytes_mut(made).fill(fill as u8);
                return Ok(made);
            }
            P::Copy => {
                let unit = if a.tag == Tag::String { G::CHARACTER } else { 1 };
                let range = natural(d)? * unit..natural(e)? * unit;
                self.heap.copy(c, range, a, natural(b)? * unit).ok_or(Trap::Fault(Fault::OutOfRange, e))?;
                return Ok(immediate(UNSPECIFIED));
            }
            _ => return self.text_primitive(primitive, operands),
        };
        if matches!(primitive, P::VectorLength | P::StringLength | P::BytevectorLength) {
            return Ok(integer(length as i64));
        }
        let index = below(b, length)?;
        let bytes = index * unit..(index + 1) * unit;
        match primitive {
            P::VectorRef => return Ok(self.heap.element(a, index).expect("the index is checked")),
            P::StringRef => return Ok(word::character(word::load_code(&self.heap.bytes(a)[bytes]))),
            P::BytevectorRef => return Ok(integer(self.heap.bytes(a)[index].into())),
            P::VectorSet => self.heap.set_element(a, index, c).expect("the index is checked"),
            P::StringSet => word::store_code(&mut self.heap.bytes_mut(a)[bytes], code(c)?),
            _ => self.heap.bytes_mut(a)[index] = below(c, 256)? as u8,
        }
        Ok(immediate(UNSPECIFIED))
    }

    fn text_primitive(&mut self, primitive: P, operands: [Word<G>; 5]) -> Result<Word<G>, Trap<G>> {
        let [a, b, ..] = operands;
        match primitive {
            P::CompareStrings => {
                let [a, b] = [string(a)?, string(b)?].map(|text| self.heap.bytes(text));
                let same = a.iter().zip(b).take_while(|(a, b)| a == b).count() / G::CHARACTER * G::CHARACTER;
                let [a, b] = [a, b].map(|bytes| bytes.get(same..same + G::CHARACTER).map(word::load_code));
                Ok(integer(a.cmp(&b) as i64))
            }
            P::StringToSymbol => self.intern(self.heap.bytes(string(a)?).to_vec()),
            P::SymbolToString => {
                let length = self.heap.length(self.object(a, SYMBOL, Fault::NotSymbol)?);
                let name = self.blank(Subtype::STRING, length)?;
                self.heap.copy(a, 0..length, name, 0).expect("the lengths are the same");
                Ok(name)
            }
            P::Unicode => self.unicode(a, b),
            _ => self.system_primitive(primitive, operands),
        }
    }

    fn system_primitive(&mut self, primitive: P, [a, b, c, d, _]: [Word<G>; 5]) -> Result<Word<G>, Trap<G>> {
        let name = || Ok::<_, Trap<G>>(word::text(&self.heap, string(a)?));
        match primitive {
            P::Open => return Ok(integer(self.open(&name()?, natural(b)?)? as i64)),
            P::Own => self.channels.set_port(natural(a)?, b),
            P::Get => return Ok(integer(self.channels.get(natural(a)?)?.map_or(-1, i64::from))),
            P::Put => self.channels.put(natural(a)?, [natural(b)? as u32].into_iter())?,
            P::PutString => {
                let bytes = &self.heap.bytes(b)[natural(c)? * G::CHARACTER..natural(d)? * G::CHARACTER];
                self.channels.put(natural(a)?, bytes.chunks_exact(G::CHARACTER).map(word::load_code))?;
            }
            P::Flush => self.channels.flush(natural(a)?)?,
            P::Close => self.channels.close(natural(a)?)?,
            P::FileExists => return Ok(boolean(self.channels.exists(&name()?))),
            P::DeleteFile => self.channels.delete(&name()?)?,
            P::Argument => return self.optional_string(self.arguments.get(natural(a)?).cloned()),
            P::Environment => return self.optional_string(self.channels.environment(natural(a)?)),
            P::Clock if a == integer(0) => {
                return Ok(float(
                    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64(),
                ));
            }
            P::Clock => {
                let ticks = self.started.elapsed().as_nanos() * natural(a)? as u128 / 1_000_000_000;
                return self.store_number(&(ticks as i64).into());
            }
            _ => unreachable!("{primitive:?} has an op that always applies"),
        }
        Ok(immediate(UNSPECIFIED))
    }

    /// The system limits open files, so after a failure the files whose ports are garbage are closed.
    fn open(&mut self, name: &str, mode: usize) -> Result<usize, Trap<G>> {
        let opened = self.channels.open(name, mode);
        if opened.is_ok() || self.channels.ports().nth(FEW_FILES).is_none() {
            return opened;
        }
        let (heap, roots) = self.heap_and_roots();
        heap.collect(roots);
        // Another object may have taken a dead port's slot, but not with its channel.
        let holds = |&(channel, port): &(usize, Word<G>)| {
            self.heap.is_valid(port)
                && self.type_name(port).as_deref() == Some("port")
                && self.heap.element(port, 2) == Some(integer(channel as i64))
        };
        let lost: Vec<_> = self.channels.ports().filter(|entry| !holds(entry)).collect();
        lost.into_iter().try_for_each(|(channel, _)| self.channels.close(channel))?;
        self.channels.open(name, mode)
    }

    fn optional_string(&mut self, text: Option<String>) -> Result<Word<G>, Trap<G>> {
        text.map_or(Ok(boolean(false)), |text| self.string(&text))
    }
}

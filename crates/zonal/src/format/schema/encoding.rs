//! A schema as bytes: LEB128 numbers, and names and lists that start with their length.

use alloc::string::String;
use alloc::vec::Vec;

use super::{Field, PointerForm, Scalar, Schema, Shape, Type, TypeIndex, Variant};
use crate::{Error, ErrorKind};

// A scalar's code is its position in `Scalar`.
const STRING: u64 = 32;
const STR: u64 = 33;
const SLICE: u64 = 34;
const VEC: u64 = 35;
const BOX: u64 = 36;
const REF: u64 = 37;
const NULLABLE: u64 = 38;
const OPTION: u64 = 39;
const ARRAY: u64 = 40;
const STRUCT: u64 = 41;
const ENUM: u64 = 42;
const CUSTOM: u64 = 43;
const NESTED: u64 = 44;

// A decoded schema takes many times the memory of its bytes, and a name is printed once for each value.
const MOST_TYPES: usize = 1 << 16;
const LONGEST_NAME: usize = 1024;

impl Schema {
    /// The largest schema that [`decode`](Self::decode) reads.
    pub const MAX_BYTES: usize = 4 << 20;

    /// Appends the schema as an image holds it, padded with zeros to a multiple of 8 bytes.
    ///
    /// ```
    /// use zonal::image::{Checksum, Parts};
    ///
    /// let mut bytes = Vec::new();
    /// zonal::schema::Schema::of::<u8>().encode(&mut bytes);
    /// assert_eq!(Parts::of(&zonal::Zone::<u8>::new(7).to_bytes(), Checksum::Verify)?.schema, bytes);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn encode(&self, bytes: &mut Vec<u8>) {
        let start = bytes.len();
        let PointerForm { bytes: size, bias, step, second_half, shared_offset } = self.pointer;
        let mut writer = Writer(bytes);
        writer.name(&self.discipline).numbers(&[size, bias, step, second_half, shared_offset]);
        writer.list(&self.types, Writer::ty);
        bytes.resize(start + (bytes.len() - start).next_multiple_of(8), 0);
    }

    /// Reads the schema of an image. Every type index in it is in range, and it is within the limits of 4 MiB,
    /// 65,536 types and 1,024 bytes to a name; nothing else about it is checked.
    ///
    /// ```
    /// use zonal::image::{Checksum, Parts};
    /// use zonal::schema::Schema;
    ///
    /// let image = zonal::Zone::<u8>::new(7).to_bytes();
    /// assert_eq!(Schema::decode(Parts::of(&image, Checksum::Verify)?.schema)?, Schema::of::<u8>());
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the bytes are not a schema, or it exceeds those limits.
    pub fn decode(bytes: &[u8]) -> Result<Schema, Error> {
        let mut reader = Reader { bytes, highest: 0, fault: "cannot be read" };
        reader.schema().ok_or_else(|| {
            Error::new(
                ErrorKind::Malformed,
                format_args!("the image is malformed: its schema {}", reader.fault),
            )
        })
    }
}

struct Writer<'a>(&'a mut Vec<u8>);

impl Writer<'_> {
    fn numbers(&mut self, numbers: &[u64]) -> &mut Self {
        for &(mut number) in numbers {
            while number >= 0x80 {
                self.0.push(number as u8 | 0x80);
                number >>= 7;
            }
            self.0.push(number as u8);
        }
        self
    }

    fn name(&mut self, name: &str) -> &mut Self {
        self.numbers(&[name.len() as u64]).0.extend(name.bytes());
        self
    }

    fn list<T>(
        &mut self,
        items: &[T],
        write: impl for<'w> Fn(&'w mut Self, &T) -> &'w mut Self,
    ) -> &mut Self {
        items.iter().fold(self.numbers(&[items.len() as u64]), write)
    }

    fn field(&mut self, field: &Field) -> &mut Self {
        self.name(&field.name).numbers(&[field.offset, field.ty as u64])
    }

    fn variant(&mut self, variant: &Variant) -> &mut Self {
        self.name(&variant.name).numbers(&[variant.tag]).list(&variant.fields, Writer::field)
    }

    fn ty(&mut self, ty: &Type) -> &mut Self {
        self.numbers(&[ty.size]);
        match &ty.shape {
            Shape::Scalar(scalar) => self.numbers(&[*scalar as u64]),
            Shape::String => self.numbers(&[STRING]),
            Shape::Str => self.numbers(&[STR]),
            Shape::Slice(element) => self.numbers(&[SLICE, *element as u64]),
            Shape::Vec(element) => self.numbers(&[VEC, *element as u64]),
            Shape::Box(target) => self.numbers(&[BOX, *target as u64]),
            Shape::Ref(target) => self.numbers(&[REF, *target as u64]),
            Shape::Nullable(value) => self.numbers(&[NULLABLE, *value as u64]),
            Shape::Option(value) => self.numbers(&[OPTION, *value as u64]),
            Shape::Array { element, len } => self.numbers(&[ARRAY, *element as u64, *len]),
            Shape::Struct { name, fields } => self.numbers(&[STRUCT]).name(name).list(fields, Writer::field),
            Shape::Enum { name, tag_bytes, variants } => {
                self.numbers(&[ENUM]).name(name).numbers(&[*tag_bytes]).list(variants, Writer::variant)
            }
            Shape::Nested { discipline, root } => {
                self.numbers(&[NESTED]).name(discipline).numbers(&[*root as u64])
            }
            Shape::Custom { name, parts } => {
                self.numbers(&[CUSTOM]).name(name).list(parts, |writer, &part| writer.numbers(&[part as u64]))
            }
        }
    }
}

struct Reader<'a> {
    bytes: &'a [u8],
    /// The highest type index read so far.
    highest: TypeIndex,
    /// What is wrong with the schema, if reading it fails.
    fault: &'static str,
}

impl Reader<'_> {
    fn within(&mut self, size: usize, most: usize, fault: &'static str) -> Option<()> {
        if size > most {
            self.fault = fault;
        }
        (size <= most).then_some(())
    }

    fn number(&mut self) -> Option<u64> {
        let len = self.bytes.iter().take(10).position(|byte| byte & 0x80 == 0)? + 1;
        let digits = self.bytes.split_off(..len)?;
        digits
            .iter()
            .rev()
            .try_fold(0u64, |number, digit| Some(number.checked_mul(0x80)? | u64::from(digit & 0x7f)))
    }

    fn count(&mut self) -> Option<usize> {
        self.number()?.try_into().ok()
    }

    fn index(&mut self) -> Option<TypeIndex> {
        self.count().inspect(|&index| self.highest = self.highest.max(index))
    }

    fn name(&mut self) -> Option<String> {
        let len = self.count()?;
        let name = self.bytes.split_off(..len)?;
        self.within(len, LONGEST_NAME, "has a name of more than 1,024 bytes")?;
        str::from_utf8(name).ok().map(String::from)
    }

    /// Each item takes at least a byte, so a false length cannot make this slow or large.
    fn list<T>(&mut self, read: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.count()?).map(|_| read(self)).collect()
    }

    fn field(&mut self) -> Option<Field> {
        Some(Field { name: self.name()?, offset: self.number()?, ty: self.index()? })
    }

    fn variant(&mut self) -> Option<Variant> {
        Some(Variant { name: self.name()?, tag: self.number()?, fields: self.list(Reader::field)? })
    }

    fn ty(&mut self) -> Option<Type> {
        let size = self.number()?;
        let shape = match self.number()? {
            STRING => Shape::String,
            STR => Shape::Str,
            SLICE => Shape::Slice(self.index()?),
            VEC => Shape::Vec(self.index()?),
            BOX => Shape::Box(self.index()?),
            REF => Shape::Ref(self.index()?),
            NULLABLE => Shape::Nullable(self.index()?),
            OPTION => Shape::Option(self.index()?),
            ARRAY => Shape::Array { element: self.index()?, len: self.number()? },
            STRUCT => Shape::Struct { name: self.name()?, fields: self.list(Reader::field)? },
            ENUM => Shape::Enum {
                name: self.name()?,
                tag_bytes: self.number()?,
                variants: self.list(Reader::variant)?,
            },
            NESTED => Shape::Nested { discipline: self.name()?, root: self.index()? },
            CUSTOM => Shape::Custom { name: self.name()?, parts: self.list(Reader::index)? },
            code => Shape::Scalar(*Scalar::ALL.get(usize::try_from(code).ok()?)?),
        };
        Some(Type { size, shape })
    }

    fn schema(&mut self) -> Option<Schema> {
        self.within(self.bytes.len(), Schema::MAX_BYTES, "is larger than 4 MiB")?;
        let discipline = self.name()?;
        let pointer = PointerForm {
            bytes: self.number()?,
            bias: self.number()?,
            step: self.number()?,
            second_half: self.number()?,
            shared_offset: self.number()?,
        };
        let count = self.count()?;
        self.within(count, MOST_TYPES, "has more than 65,536 types")?;
        let types: Vec<Type> = (0..count).map(|_| self.ty()).collect::<Option<_>>()?;
        let whole =
            self.highest < types.len() && self.bytes.len() < 8 && self.bytes.iter().all(|&byte| byte == 0);
        whole.then_some(Schema { discipline, pointer, types })
    }
}

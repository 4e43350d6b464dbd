//! The ways from an old type to a new one that has annotations: directly, through each of its conversions, or into the
//! field that wraps it.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use super::moves::{OldField, fields_of};
use super::{Owner, Planner, Request};
use crate::migrate::operations::{Call, Detour, Id, Object, Operation, Source, Step, Worksheet};
use crate::raw::describe::Conversion;
use crate::reflect::checked;
use crate::schema::{Field, Hint, Schema, Shape, TypeIndex};

pub(super) struct Choice {
    pub(super) site: usize,
    pub(super) routes: Vec<Route>,
}

pub(super) struct Route {
    pub(super) operation: Id,
    /// Whether it runs no conversion and adds no wrapper, at this level.
    pub(super) is_direct: bool,
    /// The old values that it starts with.
    pub(super) inputs: Vec<Input>,
}

/// An old value, and the type that a route takes it for.
#[derive(Clone)]
pub(super) struct Input {
    pub(super) operation: Id,
    pub(super) name: String,
    /// Whether the image calls its type that too.
    pub(super) has_same_name: bool,
}

/// The two fields of a `Pair`.
fn halves(schema: &Schema, pair: TypeIndex) -> &[Field; 2] {
    schema.own_struct(pair, "Pair", ["key", "value"]).expect("a worksheet is made of pairs")
}

impl<'a> Planner<'a> {
    /// The conversions of a field, or with `""` of the type: the number of each one's hint, and the old fields that it
    /// names. Defaults and the results of conversions are of the present types, and so need none.
    pub(super) fn conversions(
        &self,
        request: Request,
        owner: Owner<'a>,
        field: &'a str,
    ) -> impl Iterator<Item = (usize, &'static [&'static str])> + use<'a> {
        self.hints(owner).filter_map(move |(number, hint)| match hint {
            Hint::Converts(name, conversion) if name == field && request.source == Source::Stored => {
                Some((number, conversion.fields))
            }
            _ => None,
        })
    }

    /// Makes the current operation a choice, if the new type has other routes than the direct one.
    pub(super) fn choose_for_type(&mut self, request: Request) -> bool {
        if request.is_direct || request.source != Source::Stored {
            return false;
        }
        let owner = Owner { goal: request.goal, ty: request.new, variant: "" };
        let conversions: Vec<usize> = self.conversions(request, owner, "").map(|(hint, _)| hint).collect();
        let wrapping = self.wrapping_fields(owner);
        if conversions.is_empty() && wrapping.is_empty() {
            return false;
        }
        self.node().alters = false;
        let direct = Request { is_direct: true, ..request.part(request.old, request.new) };
        let mut routes = vec![self.direct_route(request.old, 0, direct, |_| ())];
        let whole = [OldField { name: "", offset: 0, ty: request.old, view: request.view }];
        for hint in conversions {
            routes.push(self.converting_route(request, request, hint, &whole, |_| ()));
        }
        for (variant, field) in wrapping {
            let mut inputs = Vec::new();
            let operation = self.add_with(request.old, |planner| {
                inputs.push(planner.input(Self::of_field(request, whole[0], field.ty)));
                planner.wrap(request, variant, &field.name)
            });
            routes.push(Route { operation, is_direct: false, inputs });
        }
        self.choose(request.site, routes);
        true
    }

    /// Each field that may take the whole old value, with its variant.
    fn wrapping_fields(&self, owner: Owner<'a>) -> Vec<(&'a str, &'a Field)> {
        let records: Vec<(&'a str, &'a [Field])> = match &self.schema(owner.goal).types[owner.ty].shape {
            Shape::Struct { fields, .. } => vec![("", fields)],
            Shape::Enum { variants, .. } => {
                variants.iter().map(|new| (&*new.name, &new.fields[..])).collect()
            }
            _ => Vec::new(),
        };
        let fields = records
            .into_iter()
            .flat_map(|(variant, fields)| fields.iter().map(move |field| (variant, field)));
        let wraps = |&(variant, field): &(&'a str, &'a Field)| {
            self.hints(Owner { variant, ..owner })
                .any(|hint| matches!(hint.1, Hint::Wraps(name) if name == field.name))
        };
        fields.filter(wraps).collect()
    }

    pub(super) fn choose(&mut self, site: usize, routes: Vec<Route>) {
        self.node().choice = Some(Choice { site, routes });
    }

    fn input(&mut self, request: Request) -> Input {
        let name = self.schema(request.goal).name_of(request.new);
        let has_same_name = name == self.old_types(request.source).0.name_of(request.old);
        Input { operation: self.request(request), name, has_same_name }
    }

    /// The route that does `request` on the field at `offset` of an old `record`. `forgo` reports what taking it loses.
    pub(super) fn direct_route(
        &mut self,
        record: TypeIndex,
        offset: usize,
        request: Request,
        forgo: impl FnOnce(&mut Self),
    ) -> Route {
        let mut inputs = Vec::new();
        let operation = self.add_with(record, |planner| {
            forgo(planner);
            inputs.push(planner.input(request));
            Operation::Via(Detour::Field(offset), inputs[0].operation)
        });
        Route { operation, is_direct: true, inputs }
    }

    /// The route that gives these fields of the old `record` to a conversion, whose result is what `result` asks for.
    pub(super) fn converting_route(
        &mut self,
        record: Request,
        result: Request,
        hint: usize,
        fields: &[OldField<'a>],
        forgo: impl FnOnce(&mut Self),
    ) -> Route {
        let Hint::Converts(_, conversion) = self.goals.hints[hint] else {
            unreachable!("it is a conversion")
        };
        let goal = self.goals.index_of(conversion.worksheet).expect("each worksheet is a goal");
        let mut inputs = Vec::new();
        let operation = self.add_with(record.old, |planner| {
            forgo(planner);
            planner.alter(true);
            let (row, output) = planner.worksheet(Request { goal, ..result }, hint, conversion);
            let steps;
            (steps, inputs) = planner.row(Request { goal, site: result.site, ..record }, row, fields);
            let call = planner.call(record, hint, fields, steps, planner.object_of(0, goal, row));
            Operation::Via(
                Detour::Converted(call),
                planner.request(result.anew(Source::Worksheet(goal), output, result.new)),
            )
        });
        Route { operation, is_direct: false, inputs }
    }

    /// Plans to read a worksheet that has been filled in. Returns the types of its rows and of its outputs.
    fn worksheet(&mut self, request: Request, hint: usize, conversion: Conversion) -> (TypeIndex, TypeIndex) {
        let schema = self.schema(request.goal);
        let inside_two = |ty: TypeIndex| (0..2).fold(ty, |ty, _| checked(schema.types[ty].shape.inner()));
        let row = inside_two(0);
        let [input, output] = halves(schema, row);
        let retrace = self.request(request.anew(Source::Worksheet(request.goal), input.ty, input.ty));
        let retrace = self.object_of(retrace, request.goal, row);
        let output = (output.offset as usize, inside_two(output.ty));
        self.plan.worksheets.entry(hint).or_insert(Worksheet {
            conversion,
            form: schema.pointer,
            retrace,
            output,
        });
        (row, output.1)
    }

    /// Plans to write old fields as the input of a row, which is its first half.
    fn row(&mut self, request: Request, row: TypeIndex, fields: &[OldField<'a>]) -> (Vec<Step>, Vec<Input>) {
        let (schema, place) = (self.schema(request.goal), self.sites[request.site].place);
        let input = halves(schema, row)[0].ty;
        let parts: Vec<(TypeIndex, usize)> = match fields {
            [_] => vec![(input, 0)],
            _ => fields_of(schema, input)
                .into_iter()
                .flatten()
                .map(|part| (part.ty, part.offset as usize))
                .collect(),
        };
        let (mut steps, mut inputs) = (Vec::new(), Vec::new());
        for (&old, (ty, to)) in fields.iter().zip(parts) {
            let request = self.at_site(place, Self::of_field(request, old, ty));
            let input = self.input(request);
            steps.push(Step { from: old.offset, to, operation: input.operation });
            inputs.push(input);
        }
        (steps, inputs)
    }

    /// The index of a call. It is the same in every goal, so that no value is converted twice.
    fn call(
        &mut self,
        record: Request,
        hint: usize,
        fields: &[OldField<'a>],
        steps: Vec<Step>,
        row: Object,
    ) -> usize {
        let parts = steps.iter().map(|step| step.operation).collect();
        let operation = self.add(Operation::Record(steps), record.old);
        self.nodes[operation].parts = parts;
        let subject = match fields {
            [only] => (only.ty, only.offset),
            _ => (record.old, 0),
        };
        let calls = &mut self.plan.calls;
        let call = *self.calls.entry((hint, record.old, fields.into(), record.stalls)).or_insert_with(|| {
            calls.push(Call { conversion: hint, row: Object { operation, ..row }, subject });
            calls.len() - 1
        });
        let parts = [self.plan.calls[call].row.operation, self.plan.worksheets[&hint].retrace.operation];
        self.node().parts.extend(parts);
        call
    }
}

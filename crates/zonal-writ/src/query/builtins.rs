//! The builtins that jaq leaves to a type of value, and those of jq's that it lacks or defines otherwise.

use std::collections::BTreeMap;

use jaq_core::box_iter::box_once;
use jaq_core::load::parse::Def;
use jaq_core::native::{Filter, Fun, bome, run, unary, v};
use jaq_core::{Bind, Cv, Native, RunPtr, ValT, ValX, ValXs};

use super::host::Types;
use super::patterns::{Listing, Search};
use super::value::{Entries, Failure, Val};
use crate::document::Document;

/// All builtins: those that are written in jq's language, and those that are written in Rust.
pub(super) fn all() -> (Vec<Def<&'static str>>, Vec<Fun<Types>>) {
    let ours: Vec<_> = natives().into_iter().map(run::<Types>).chain([empty()]).collect();
    let is_ours =
        |name: &str, arity: usize| ours.iter().any(|native| native.0 == name && native.1.len() == arity);
    let mut definitions: Vec<_> =
        jaq_core::defs().chain(jaq_std::defs()).filter(|def| !is_ours(def.name, def.args.len())).collect();
    // A later definition hides an earlier one of the same name.
    let later = jaq_core::load::parse(include_str!("builtins.jq"), |parser| parser.defs());
    definitions.extend(later.expect("the builtins are well formed"));
    let theirs = jaq_core::funs().chain(jaq_std::funs()).filter(|native| !is_ours(native.0, native.1.len()));
    let mut natives: Vec<_> = theirs.collect();
    natives.extend(ours);
    (definitions, natives)
}

/// `select` ends in this, so it also stands in paths, where it names none, and in updates, where it changes nothing.
fn empty() -> Fun<Types> {
    let native = Native::<Types>::new(|_| nothing())
        .with_paths(|_| Box::new(std::iter::empty()))
        .with_update(|(_, input), _| box_once(Ok(input)));
    ("empty", v(0), native)
}

fn natives() -> Vec<Filter<RunPtr<Types>>> {
    vec![
        // jaq derives these, and `empty`, from values that it makes at each use: its `null` is `[][0]`.
        ("null", v(0), |_| bome(Ok(Val::Null))),
        ("true", v(0), |_| bome(Ok(true.into()))),
        ("false", v(0), |_| bome(Ok(false.into()))),
        ("not", v(0), |(_, input)| bome(Ok((!input.as_bool()).into()))),
        ("isboolean", v(0), |(_, input)| bome(Ok(matches!(input, Val::Bool(_)).into()))),
        ("isnumber", v(0), |(_, input)| bome(Ok(matches!(input, Val::Number(_)).into()))),
        ("isstring", v(0), |(_, input)| bome(Ok(matches!(input, Val::Text(_)).into()))),
        ("isarray", v(0), |(_, input)| bome(Ok(matches!(input, Val::Array(_)).into()))),
        ("isobject", v(0), |(_, input)| bome(Ok(matches!(input, Val::Object(_)).into()))),
        ("type", v(0), |(_, input)| bome(Ok(input.type_name().into()))),
        ("length", v(0), |(_, input)| bome(input.length())),
        ("has", v(1), |call| unary(call, |input, step| input.has(&step).map(Val::from))),
        ("contains", v(1), |call| unary(call, contains)),
        ("indices", v(1), |call| unary(call, |input, wanted| input.indices(&wanted))),
        ("delpaths", v(1), |call| unary(call, |input, paths| input.without(&paths))),
        ("group_by", [Bind::Fun(())].into(), |call| box_once(group_by(call))),
        ("nan", v(0), |_| bome(Ok(f64::NAN.into()))),
        ("infinite", v(0), |_| bome(Ok(f64::INFINITY.into()))),
        ("isnan", v(0), |(_, input)| bome(Ok(input.is_nan().into()))),
        ("tojson", v(0), |(_, input)| bome(input.to_json().map(Val::from))),
        ("fromjson", v(0), |(_, input)| bome(from_json(&input))),
        ("tonumber", v(0), |(_, input)| bome(to_number(input))),
        ("join", v(1), |call| unary(call, join)),
        ("@csv", v(0), |(_, input)| {
            bome(row(&input, "csv", ",", |text| format!("\"{}\"", text.replace('"', "\"\""))))
        }),
        ("@tsv", v(0), |(_, input)| bome(row(&input, "tsv", "\t", tab_separated))),
        ("test", v(2), |call| bome(search(call).map(|search| search.finds_any().into()))),
        ("matches", v(2), |call| bome(search(call).map(|search| search.list(Listing::Matches)))),
        ("split_", v(2), |call| bome(search(call).map(|search| search.list(Listing::Gaps)))),
        ("split_matches", v(2), |call| bome(search(call).map(|search| search.list(Listing::Both)))),
        ("env", v(0), |_| bome(Ok(environment()))),
        ("inputs", v(0), |(context, _)| {
            let host = context.data().host;
            Box::new(std::iter::from_fn(move || host.next_input().map(Ok)))
        }),
        ("input", v(0), |(context, _)| {
            bome(context.data().host.next_input().ok_or_else(|| Failure::str("No more inputs")))
        }),
        // jaq defines `debug`, `stderr` and `halt_error` by these two.
        ("debug_empty", v(0), |(context, input)| {
            context.data().host.say(&(Val::from(vec!["DEBUG:".into(), input]).to_text() + "\n"));
            nothing()
        }),
        ("stderr_empty", v(0), |(context, input)| {
            context.data().host.say(&input.to_text());
            nothing()
        }),
    ]
}

/// jaq's own sorts all the elements with their keys. This keeps only one key for each group, and sorts only those.
fn group_by((mut context, input): Cv<'_, Types>) -> ValX<'_, Val> {
    let (key_of, context) = context.pop_fun();
    let Val::Array(elements) = input else { return Err(Failure::typ(input, "array").into()) };
    #[expect(clippy::mutable_key_type, reason = "a reader's cache is no part of a value's order")]
    let mut groups: BTreeMap<Vec<Val>, Vec<Val>> = BTreeMap::new();
    for element in elements.iter() {
        let key = key_of.run((context.clone(), element.clone())).collect::<Result<_, _>>()?;
        groups.entry(key).or_insert_with(|| Vec::with_capacity(1)).push(element);
    }
    Ok(groups.into_values().map(Val::from).collect())
}

fn search((mut context, input): Cv<'_, Types>) -> Result<Search, Failure> {
    let (flags, pattern) = (context.pop_var(), context.pop_var());
    context.data().patterns.search(input, pattern, flags)
}

fn nothing<'a>() -> ValXs<'a, Val> {
    Box::new(std::iter::empty())
}

pub(super) fn environment() -> Val {
    let variables = std::env::vars_os();
    let entries =
        variables.map(|(name, value)| (name.to_string_lossy().into(), (*value.to_string_lossy()).into()));
    entries.collect::<Entries>().into()
}

fn contains(input: Val, part: Val) -> Result<Val, Failure> {
    if input.type_name() != part.type_name() {
        let (input, part) = (input.described(), part.described());
        return Err(Failure::str(format_args!("{input} and {part} cannot have their containment checked")));
    }
    Ok(input.contains(&part).into())
}

fn from_json(input: &Val) -> Result<Val, Failure> {
    let text = input.as_str().ok_or_else(|| Failure::typ(input.clone(), "string"))?;
    Document::from_json(text).map(|document| Val::of_json(&document)).map_err(Failure::str)
}

fn to_number(input: Val) -> Result<Val, Failure> {
    match &input {
        Val::Number(_) => Ok(input),
        Val::Text(text) => Val::from_num(text.trim_ascii()),
        _ => Err(Failure::str(format_args!("{} cannot be parsed as a number", input.described()))),
    }
}

/// The scalars of `cells` with `separator` between them. Null is nothing, and a string is what `quote` makes of it.
fn joined(cells: Val, separator: &str, quote: fn(&str) -> String, refusal: &str) -> Result<Val, Failure> {
    let cell = |cell: Result<Val, Failure>| match cell? {
        Val::Null => Ok(String::new()),
        Val::Text(text) => Ok(quote(&text)),
        scalar @ (Val::Bool(_) | Val::Number(_)) => Ok(scalar.to_text()),
        container => Err(Failure::str(format_args!("{} {refusal}", container.described()))),
    };
    Ok(cells.values().map(cell).collect::<Result<Vec<_>, _>>()?.join(separator).into())
}

fn join(cells: Val, separator: Val) -> Result<Val, Failure> {
    let separator = separator.as_str().ok_or_else(|| Failure::typ(separator.clone(), "string"))?;
    joined(cells, separator, str::to_owned, "cannot be joined")
}

fn row(cells: &Val, format: &str, separator: &str, quote: fn(&str) -> String) -> Result<Val, Failure> {
    if !matches!(cells, Val::Array(_)) {
        return Err(Failure::str(format_args!(
            "{} cannot be {format}-formatted, only an array",
            cells.described()
        )));
    }
    joined(cells.clone(), separator, quote, "is not valid in a row")
}

fn tab_separated(text: &str) -> String {
    text.replace('\\', "\\\\").replace('\t', "\\t").replace('\n', "\\n").replace('\r', "\\r")
}

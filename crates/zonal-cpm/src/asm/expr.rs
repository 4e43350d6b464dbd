//! Constant expressions: numbers, characters, symbols, `high`, `low` and arithmetic.

use std::iter::Peekable;
use std::vec::IntoIter;

/// Binary operators, from the loosest to the tightest.
const PRECEDENCE: [&[char]; 4] = [&['|'], &['&'], &['+', '-'], &['*', '/']];

#[derive(Clone, Debug)]
pub(super) enum Expr {
    Number(i32),
    Symbol(String),
    Binary(char, Box<Expr>, Box<Expr>),
}

#[derive(PartialEq)]
enum Token {
    Number(i32),
    Word(String),
    Sign(char),
}

type Tokens = Peekable<IntoIter<Token>>;

impl Expr {
    pub fn parse(text: &str) -> Result<Expr, String> {
        let mut tokens = tokenize(text)?.into_iter().peekable();
        match (binary(&mut tokens, 0), tokens.next()) {
            (Some(expr), None) => Ok(expr),
            _ => Err(format!("`{text}` is not an expression")),
        }
    }

    pub fn evaluate(&self, lookup: &dyn Fn(&str) -> Option<i32>) -> Result<i32, String> {
        match self {
            Expr::Number(value) => Ok(*value),
            Expr::Symbol(name) => lookup(name).ok_or_else(|| format!("`{name}` is not defined")),
            Expr::Binary(operator, left, right) => {
                let (left, right) = (left.evaluate(lookup)?, right.evaluate(lookup)?);
                match operator {
                    '|' => Some(left | right),
                    '&' => Some(left & right),
                    '+' => left.checked_add(right),
                    '-' => left.checked_sub(right),
                    '*' => left.checked_mul(right),
                    _ => left.checked_div(right),
                }
                .ok_or_else(|| format!("{left} {operator} {right} has no value"))
            }
        }
    }

    pub fn collect_symbols<'e>(&'e self, symbols: &mut Vec<&'e str>) {
        match self {
            Expr::Number(_) => {}
            Expr::Symbol(name) => symbols.push(name),
            Expr::Binary(_, left, right) => {
                left.collect_symbols(symbols);
                right.collect_symbols(symbols);
            }
        }
    }

    fn with(self, operator: char, right: Expr) -> Expr {
        Expr::Binary(operator, Box::new(self), Box::new(right))
    }
}

pub(super) fn is_word_part(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.')
}

fn tokenize(text: &str) -> Result<Vec<Token>, String> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let word = &rest[..rest.find(|character| !is_word_part(character)).unwrap_or(rest.len())];
        let (token, length) = match rest.as_bytes() {
            [b'\'', byte, b'\'', ..] => (Token::Number(i32::from(*byte)), 3),
            _ if first.is_ascii_digit() => (Token::Number(number(word)?), word.len()),
            _ if word.is_empty() => (Token::Sign(first), first.len_utf8()),
            _ => (Token::Word(word.into()), word.len()),
        };
        tokens.push(token);
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

fn number(word: &str) -> Result<i32, String> {
    let (digits, radix) = word.strip_suffix('h').map_or((word, 10), |digits| (digits, 16));
    i32::from_str_radix(digits, radix).map_err(|_| format!("`{word}` is not a number"))
}

fn binary(tokens: &mut Tokens, level: usize) -> Option<Expr> {
    let Some(operators) = PRECEDENCE.get(level) else { return atom(tokens) };
    let mut left = binary(tokens, level + 1)?;
    while let Some(Token::Sign(operator)) =
        tokens.next_if(|token| matches!(token, Token::Sign(sign) if operators.contains(sign)))
    {
        left = left.with(operator, binary(tokens, level + 1)?);
    }
    Some(left)
}

/// As in pasmo, `high` and `low` take the whole expression that follows them.
fn atom(tokens: &mut Tokens) -> Option<Expr> {
    match tokens.next()? {
        Token::Number(value) => Some(Expr::Number(value)),
        Token::Word(word) if word == "high" => {
            Some(binary(tokens, 0)?.with('&', Expr::Number(0xff00)).with('/', Expr::Number(256)))
        }
        Token::Word(word) if word == "low" => Some(binary(tokens, 0)?.with('&', Expr::Number(0xff))),
        Token::Word(word) => Some(Expr::Symbol(word)),
        Token::Sign('-') => Some(Expr::Number(0).with('-', atom(tokens)?)),
        Token::Sign('(') => binary(tokens, 0).filter(|_| tokens.next() == Some(Token::Sign(')'))),
        Token::Sign(_) => None,
    }
}

#!/usr/bin/env rust-script
#![allow(dead_code)]
use self::Shape::*;
use std::mem::{self, swap as exchange};

type Link<T> = Option<Box<Node<T>>>;
struct Node<T> { value: T, next: Link<T> }
struct Stack<T> { top: Link<T>, size: usize }

impl<T> Stack<T> {
    const EMPTY: usize = 0;
    fn new() -> Self { Self { top: None, size: Self::EMPTY } }
    fn push(&mut self, value: T) {
        self.top = Some(Box::new(Node { value, next: self.top.take() }));
        self.size += 1;
    }
    fn pop(&mut self) -> Option<T> {
        let node = self.top.take()?;
        self.top = node.next;
        self.size -= 1;
        Some(node.value)
    }
    fn peek_mut(&mut self) -> Option<&mut T> { Some(&mut self.top.as_mut()?.value) }
    fn with<U>(self, other: U) -> (Self, U) { (self, other) }
}

impl Stack<u8> {
    fn sum(&self) -> u32 {
        let (mut total, mut at) = (0, self.top.as_deref());
        while let Some(Node { value, next }) = at {
            total += *value as u32;
            at = next.as_deref();
        }
        total
    }
}

impl<T> Node<T> {
    fn into_value(self: Box<Self>) -> T { self.value }
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Point { x: i32, y: i32 }
#[derive(Clone)]
struct Metres(u64, Box<bool>);
struct Marker;
#[derive(Debug, PartialEq)]
enum Shape { Dot, Line(Point, Point), Disc { centre: Point, radius: u8 } }
#[derive(Clone, Copy)]
#[repr(u8)]
enum Level { Low = 1, Middle, High = b'a' + STEP }

const STEP: u8 = 1 << 2;
const ORIGIN: Point = Point { x: 0, y: -(STEP as i32) };
const TOP: u8 = Level::High as u8;
const fn double(n: u8) -> u8 { n * 2 }
const DOUBLED: u8 = double(STEP);

impl Metres {
    fn zero() -> Self { Self(0, Box::new(true)) }
}

impl Shape {
    fn size(&self) -> i32 {
        match *self {
            Self::Dot => 0,
            Line(Point { x, .. }, end) => (end.x - x).abs(),
            Self::Disc { radius, .. } => radius as i32,
        }
    }
}

fn origin() -> &'static Point { &ORIGIN }
fn fail(code: i32) -> ! { panic!("code {code}") }
fn first<'a, 'b>(a: &'a i32, _: &'b i32) -> &'b i32 where 'a: 'b { a }
fn add(&(a, b): &(i32, i32), Point { x, y }: Point) -> i32 { a + b + x + y }

fn main() {
    let mut stack = Stack::<u8>::new();
    for n in (253..=u8::MAX).rev() { stack.push(n); }
    if let Some(top) = stack.peek_mut() { *top -= 53; }
    println!("{} {} {}", stack.sum(), stack.pop().unwrap(), stack.size);
    let (mut stack, Marker) = stack.with::<Marker>(Marker);
    println!("{}", mem::replace(&mut stack.top, None).expect("two are left").into_value());

    let (mut p, mut q) = (Point { x: 3, ..ORIGIN }, *origin());
    exchange(&mut p.x, &mut q.y);
    (p.y, q.x) = (q.y, p.y);
    println!("{0} {1} {0} {{{y}}} {STEP} {DOUBLED} {}", p.x, q.x, y = "é");
    println!("{} {}", Line(p, Point { x: -9, y: 0 }).size(), Disc { centre: q, radius: TOP }.size());
    println!("{} {} {}", Dot == Dot, Line(p, q) != Line(p, p), (1, Some(&p)) == (1, Some(&q)));
    assert_eq!(Some(p), Some(Point { x: -4, y: 3 }), "at {}", p.x);
    assert_ne!(&mut 1, &2);

    let mut far = Metres::zero();
    let near = far.clone();
    far.0 = u64::MAX.wrapping_mul(3);
    let level = Level::Middle;
    println!("{} {} {} {}", far.0, near.0, near.1, level as i8 - Level::Low as i8);

    fn square(n: i64) -> i64 { const TWO: i64 = 2; n * n * TWO / 2 }
    let checked = if p.x < 0 { square(-128i8 as i64) } else { fail(1) };
    println!("{checked} {} {}", first(&1, &2), add(&(1, 2), p));
    println!("{} {} {}", 0xFFFF_FFFF_FF as u64, 97 as char, std::i16::MIN.max(-7).min(mem::take(&mut 5)));
}

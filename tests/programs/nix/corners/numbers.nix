# Integers have 64 bits and wrap, although Midspan's ints have 63.
let
  id = x: x;
  edge = 4611686018427387903;
  operands = [ 0 1 (-1) 7 (-7) edge (edge + 1) (-edge - 1) (-edge - 2) 9223372036854775807 2.5 ];
  table = f: map (a: map (f a) operands) operands;
in
{
  add = table (a: b: id (a + b));
  sub = table (a: b: id (a - b));
  mul = table (a: b: id (a * b));
  div = table (a: b: if b == 0 then null else id (a / b));
  order = table (a: b: [ (a < b) (a <= b) (a == b) ]);
  bits = [ (builtins.bitXor (edge + 1) (edge + 2)) (builtins.bitAnd (-1) (edge * 2)) (builtins.bitOr 1 2) ];
  floats = [ 1.0e20 0.0001 0.00001 123456.0 999999.5 1234567.0 (toString 1.5) (builtins.floor (-1.5)) ];
}

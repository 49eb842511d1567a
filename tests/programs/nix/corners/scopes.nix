let
  lazy = value: (builtins.tryEval (builtins.seq value true)).success;
  functor = { n = 1; __functor = self: a: { b ? a }: self.n + a + b; };
  inherit (builtins) length map;
  inherit ({ early = late + 1; other = 5; }) early other;
  late = 2;
  isEven = n: n == 0 || isOdd (n - 1);
  isOdd = n: n != 0 && isEven (n - 1);
in
{
  inherit early other;
  parity = isEven 1001;
  functors = [ (functor 1 { }) (functor 1 { b = 5; }) ({ __functor = _: functor; } 2 { }) ];
  defaults = ({ a ? b + 1, b ? c + 1, c, ... }@all: [ a b c (all ? a) ]) { c = 1; d = 2; };
  withs = with { a = 1; late = 9; }; with { a = 2; }; [ a late (with throw "unused"; late) ];
  laziness = [ (length [ (throw "a") (1 / 0) ]) (lazy { a = throw "a"; }) (lazy (assert false; 1)) (length (map (throw "f") [ 1 ])) ];
  speculation = let f = x: _: x; text = "a"; in [ (f 1 (text + 1)) (f 1 (late / 0)) (f (text + text) 0) ];
  again = let bad = throw "a"; in [ (lazy bad) (lazy bad) ];
  paths = let s = { a.b.c = 1; n = 2; }; k = "b"; in [ s.a.${k}.c (s.a.x.y or 3) (s.n.x or 4) (s ? a.b) (s ? n.x) ];
  dynamic = rec { a = "b"; ${a}.c = a; ${null} = 1; };
  merged = { a = { b = 1; inherit late; }; a.c = 2; a = { d = 3; }; };
  shadowed = let builtins = { length = _: 7; }; inherit (builtins) length; true = 1; in [ (length [ ]) true ];
  functions = [ (isEven == isEven) ([ isEven ] == [ isEven ]) (builtins.functionArgs ({ a, b ? 1 }: a)) (builtins.functionArgs map) ];
  builtinsEqual = [ ([ map ] == [ map ]) (builtins.elem length [ length ]) ];
  parentheses = { a = ({ b = 1; }); a.c = 2; ${("d")}.e = 3; d.f = 4; };
  nameFirst = { value = throw "unused"; name = 1; } == { value = 2; name = 2; };
  many = (a: b: c: d: e: f: g: h: a + h) 1 2 3 4 5 6 7 8;
}

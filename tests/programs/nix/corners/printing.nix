# A list or a set that appears again is not printed again, so sharing must be the same as in Nix.
let
  list = [ 1 2 3 ];
  set = { a = 1; };
  cycle = { inherit cycle; };
in
[
  list list (list ++ [ ]) ([ ] ++ list) (builtins.filter (_: true) list) (map (x: x) list)
  set (set // { }) ({ } // set) (removeAttrs set [ ]) cycle
  (map (_: [ 1 2 3 ]) [ 1 2 ]) (map (_: { a = 1; }) [ 1 2 ]) [ ] [ ] { } { }
  (let c = { l = [ 1 ]; }; l = [ 2 ]; in [ c.l c.l l l ]) (builtins.concatMap (x: x) [ list ])
  (let l = [ 1 ]; s = { a = [ 2 ]; }; f = x: if x == [ ] then x else [ x 0 0 ]; in [ l (f (l ++ [ ])) (f s.a) (f s.a) s (s // { b = 1; }) ])
  (let l = [ l ]; in l)
  (builtins.partition (_: true) list) map builtins.add
  { "" = 1; "a b" = 2; "if" = 3; a-b' = 4; "1" = 5; }
  "\n\t\r\"\\\${ $ é" (x: x) ({ a }: a) /a/../b
  (toString [ 1 [ ] [ 2 3 ] null true false "a" [ ] ])
  (builtins.toJSON { b = [ 1.0 0.1 "\t\"" null ]; a.outPath = "o"; c.__toString = _: "s"; })
]

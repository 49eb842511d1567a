# Long chains of `//`, and deep merges.
let
  lib = import ../lib.nix;
  grown = builtins.foldl' (set: i: set // { "key${toString i}" = i; }) { } (lib.range 1 6000);
  counters = builtins.foldl' (state: i: let next = state.total + i; in builtins.seq next (state // { total = next; last = i; }))
    { total = 0; last = 0; name = "counters"; enabled = true; }
    (lib.range 1 400000);
  tree = builtins.foldl'
    (all: i: let merged = lib.mergeDeep all { "a${toString (lib.mod i 7)}"."b${toString (lib.mod i 23)}"."c${toString (lib.mod i 5)}" = i; }; in builtins.deepSeq merged merged)
    { } (lib.range 1 2000);
in
[ (lib.sum (builtins.attrValues grown)) counters.total (lib.getPath [ "a3" "b4" "c2" ] 0 tree) ]

# Pipelines over long lists.
let
  lib = import ../lib.nix;
  numbers = builtins.genList (i: lib.mod (i * 7919) 100003) 300000;
  records = map (n: { id = n; group = "g${toString (lib.mod n 50)}"; }) (builtins.filter (n: lib.mod n 4 == 0) numbers);
  sorted = builtins.sort (a: b: a.id < b.id) records;
in
{
  sum = lib.sum (builtins.concatMap (n: lib.optional (n > 500) (n * 2)) numbers);
  middle = (builtins.elemAt sorted (builtins.length sorted / 2)).id;
  groups = builtins.length (builtins.attrNames (builtins.groupBy (it: it.group) records));
  large = builtins.length (builtins.partition (n: n > 50000) numbers).right;
}

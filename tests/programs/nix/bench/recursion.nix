# Plain recursion: Fibonacci numbers, and placing queens.
let
  lib = import ../lib.nix;
  fib = n: if n < 2 then n else fib (n - 1) + fib (n - 2);
  isSafe = column: distance: placed:
    placed == null
    || (placed.column != column && placed.column - column != distance && column - placed.column != distance
      && isSafe column (distance + 1) placed.rest);
  queens = size: row: placed:
    if row == size then 1
    else lib.sum (map (column: if isSafe column 1 placed then queens size (row + 1) { inherit column; rest = placed; } else 0) (lib.range 1 size));
in
[ (fib 30) (queens 9 0 null) ]

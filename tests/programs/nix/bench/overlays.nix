# A set of packages as a fixed point, under thirty overlays, in several variants.
let
  lib = import ../lib.nix;
  nameOf = i: "package-${toString i}";
  base = final:
    let call = lib.callWith final; in
    {
      compiler = { version = 12; };
      make = { name, inputs ? [ ], weight ? 1, ... }@args: args // {
        cost = lib.mod (weight + lib.sum (map (input: input.cost) inputs)) 1000003;
      };
    } // builtins.listToAttrs (map (i: lib.pair (nameOf i) (call
      ({ make, compiler, debug ? false, weight ? i }: make {
        name = nameOf i + lib.optionalString debug "-debug";
        inputs = lib.optional (i > 1) final.${nameOf (i / 2)} ++ lib.optional (i > 3) final.${nameOf (i / 3)};
        weight = weight * compiler.version;
      }) { })) (lib.range 1 3000));
  overlay = seed: n: final: prev:
    lib.genAttrs (map (i: nameOf (1 + lib.mod (seed + n * 97 + i * 13) 3000)) (lib.range 1 40))
      (name: prev.${name}.override { weight = n; debug = lib.mod n 2 == 0; });
  variant = seed: lib.fix (builtins.foldl' (set: n: lib.extend (overlay seed n) set) base (lib.range 1 30));
  total = packages: lib.sum (lib.mapAttrsToList (_: it: it.cost) (lib.filterAttrs (name: _: lib.hasPrefix "package-" name) packages));
in
map (seed: total (variant seed)) (lib.range 1 20)

with builtins;
let
  path = "/nix/store/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa-file";
  marked = appendContext "text" { ${path} = { path = true; }; };
  sets = map (n: listToAttrs (genList (i: { name = "k${toString (i * n)}"; value = n; }) (12 / n))) [ 1 2 3 5 13 ];
in
{
  contexts = map hasContext [ marked "<${marked}>" (substring 0 0 marked) (marked + "") (toJSON [ marked ]) (unsafeDiscardStringContext marked) ];
  context = getContext (concatStringsSep "" [ marked (replaceStrings [ "a" ] [ marked ] "a") ]);
  updates = concatMap (a: map (b: toJSON (a // b)) sets) sets;
  intersections = concatMap (a: map (b: toJSON (intersectAttrs a b)) sets) sets;
  zipped = zipAttrsWith (name: values: "${name}:${toString values}") sets;
  matches = [ (match "(a|ab)(c|bcd)?" "ab") (match "[\\d]+" "\\d") (match "[]a-c[:digit:]-]*" "]b1-") (match "a.b" "a\nb") (match "[^/]*\\.x" "a.x") (match "a" "ab") (match "(.*?)-(.+?)" "a-b-c") ];
  splits = [ (split "a|ab" "xabx") (split "" "ab") (split "(a)|(b)" "abc") (split "a*" "baac") (split "x" "") ];
  replaced = [ (replaceStrings [ "a" "" ] [ "A" "-" ] "ab") (replaceStrings [ "aa" "a" ] [ "1" "2" ] "aaa") ];
  versions = [ (splitVersion "1.2a-pre_3..x") (parseDrvName "a-b-_1") (compareVersions "1.0" "1.0.0") (compareVersions "1pre" "1") (compareVersions "1.01" "1.1") ];
  names = [ (dirOf "a") (dirOf "/a") (dirOf "a/b/") (baseNameOf "a/b/") (baseNameOf "/") (baseNameOf "") (dirOf /a) ];
  sorted = map (n: sort (a: b: a / 10 < b / 10) (genList (i: i * 37 - i * 37 / 50 * 50) n)) [ 0 1 2 3 17 ];
  folds = [ (foldl' (_: x: x) (throw "unused") [ 1 ]) (any (x: x) [ true (throw "unused") ]) (all (x: x) [ ]) (elem (throw "unused") [ ]) ];
  closure = genericClosure { startSet = [ { key = 1; } { key = 1.0; } ]; operator = it: if it.key < 4 then [ { key = it.key + 1; } ] else [ ]; };
  data = [ (fromJSON "31.245270191439438" == 31.245270191439438) (fromJSON "[1.0, 1e2, 9223372036854775807, {\"b\": null}]") (fromTOML "a.b = [1, 2.5]") ];
  zeros = map (text: typeOf (fromJSON text)) [ "-0" "-0.0" "0" "18446744073709551616" ];
  toml = fromTOML "a = [0xffffffffffffffff, 0x7f, 0o17, 0b11, +1_000, -5]\nb = [1_0.5e-1, -inf, +1.5]";
  xml = toXML [ (x: x) ({ b, a ? 1, ... }@all: a) ];
  inherit (derivation { name = "n"; builder = "b"; system = "s"; outputs = [ "lib" "dev" ]; }) outputName type;
}

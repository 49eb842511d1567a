# Writes configuration files, and takes them apart again.
let
  lib = import ../lib.nix;
  quote = text: "'${builtins.replaceStrings [ "'" " " ] [ "'\\''" "\\ " ] text}'";
  upper = builtins.replaceStrings (lib.characters "abcdefghijklmnopqrstuvwxyz") (lib.characters "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  section = i: ''
    [service-${toString i}]
    ${lib.joinMap "\n" (j: "${upper "option_${toString j}"}=${quote "it's value ${toString (i * j)}"}") (lib.range 1 20)}
    ${lib.optionalString (lib.mod i 3 == 0) "restart=always"}
  '';
  text = lib.joinMap "\n" section (lib.range 1 3000);
  settings = builtins.filter (it: it != null) (map (builtins.match "([A-Z_0-9]+)=(.*)") (lib.splitOn "\n" text));
  letters = builtins.foldl' (count: c: if c == "e" then count + 1 else count) 0 (lib.characters (builtins.substring 0 300000 text));
in
[ (builtins.hashString "sha256" text) (builtins.length settings) letters ]

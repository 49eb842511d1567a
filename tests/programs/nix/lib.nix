# A small library in the style of Nixpkgs' `lib`, for the other programs.
let
  inherit (builtins) attrNames attrValues concatLists concatMap concatStringsSep elemAt filter foldl'
    genList head isAttrs isFunction length listToAttrs mapAttrs stringLength substring zipAttrsWith;
in
rec {
  fix = f: let self = f self; in self;
  extend = overlay: base: final: let prev = base final; in prev // overlay final prev;
  range = first: last: genList (i: first + i) (last - first + 1);
  sum = foldl' (a: b: a + b) 0;
  mod = a: b: a - a / b * b;
  optional = condition: x: if condition then [ x ] else [ ];
  optionalString = condition: text: if condition then text else "";
  pair = name: value: { inherit name value; };
  genAttrs = names: f: listToAttrs (map (name: pair name (f name)) names);
  mapAttrsToList = f: set: map (name: f name set.${name}) (attrNames set);
  filterAttrs = keep: set:
    listToAttrs (concatMap (name: optional (keep name set.${name}) (pair name set.${name})) (attrNames set));
  getPath = path: default: set: foldl' (at: name: at.${name} or default) set path;
  mergeDeep = left: right:
    zipAttrsWith
      (_: values: if length values == 2 && builtins.all isAttrs values then mergeDeep (elemAt values 1) (head values) else head values)
      [ right left ];
  characters = text: genList (i: substring i 1 text) (stringLength text);
  joinMap = separator: f: list: concatStringsSep separator (map f list);
  splitOn = separator: text: filter builtins.isString (builtins.split separator text);
  hasPrefix = prefix: text: substring 0 (stringLength prefix) text == prefix;
  overridable = f: args: f args // { override = more: overridable f (args // more); };
  callWith = scope: f: args: overridable f (builtins.intersectAttrs (builtins.functionArgs f) scope // args);
}

# A module system: options with types, and definitions with priorities and conditions.
let
  lib = import ../lib.nix;
  inherit (builtins) concatLists concatMap filter foldl' head isAttrs mapAttrs zipAttrsWith;
  when = condition: content: { _type = "if"; inherit condition content; };
  priority = level: content: { _type = "priority"; inherit level content; };
  types = {
    scalar = check: { inherit check; merge = head; };
    list = { check = builtins.isList; merge = concatLists; };
    lines = { check = builtins.isString; merge = builtins.concatStringsSep "\n"; };
  };
  option = { type, default }: { _type = "option"; inherit type default; };
  spread = definition:
    if definition._type or "" == "if"
    then map (mapAttrs (_: when definition.condition)) (spread definition.content)
    else [ definition ];
  discharge = definition:
    if definition._type or "" == "if"
    then (if definition.condition then discharge definition.content else [ ])
    else [ (if definition._type or "" == "priority" then definition else priority 100 definition) ];
  mergeOption = { type, default, ... }: definitions:
    let
      all = [ (priority 1000 default) ] ++ concatMap discharge definitions;
      best = foldl' (level: it: if it.level < level then it.level else level) 9999 all;
      values = map (it: it.content) (filter (it: it.level == best) all);
    in
    assert builtins.all type.check values; type.merge values;
  merge = declarations: definitions:
    let defined = zipAttrsWith (_: it: it) (concatMap spread definitions); in
    zipAttrsWith
      (name: declared:
        if (head declared)._type or "" == "option"
        then mergeOption (head declared) (defined.${name} or [ ])
        else merge declared (defined.${name} or [ ]))
      declarations;
  evaluate = modules: lib.fix (config:
    let applied = map (module: module { inherit config lib; }) modules; in
    merge (map (it: it.options or { }) applied) (map (it: it.config or { }) applied));
  service = i: { config, lib, ... }:
    let name = "s${toString i}"; own = config.services.${name}; in
    {
      options.services.${name} = {
        enable = option { type = types.scalar builtins.isBool; default = lib.mod i 3 != 0; };
        port = option { type = types.scalar builtins.isInt; default = 1000 + i; };
        flags = option { type = types.list; default = [ ]; };
      };
      config = when own.enable {
        firewall.ports = [ own.port ];
        script = "start ${name} ${toString own.flags}";
        services."s${toString (i / 2 + 1)}".flags = [ "--peer=${name}" ];
      };
    };
  common = _: {
    options = {
      firewall.ports = option { type = types.list; default = [ ]; };
      script = option { type = types.lines; default = ""; };
    };
  };
  machine = n: evaluate ([ common (_: { config.services."s${toString n}".port = priority 50 n; }) ] ++ map service (lib.range 1 1000));
in
map (n: let it = machine n; in lib.sum it.firewall.ports + builtins.stringLength it.script) (lib.range 1 25)

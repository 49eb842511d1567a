# The attributes of a derivation. Only its paths need a store.
given:
let
  paths = derivationStrict given;
  names = given.outputs or [ "out" ];
  describe = name:
    given // outputs // {
      type = "derivation";
      outputName = name;
      outPath = paths.${name};
      inherit (paths) drvPath;
      drvAttrs = given;
      all = map (name: outputs.${name}) names;
    };
  outputs = builtins.listToAttrs (map (name: { inherit name; value = describe name; }) names);
in
outputs.${builtins.head names}

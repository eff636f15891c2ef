# The module that a unit's own instance starts from: what it inherits, and what it cannot decide.
{
  name,
  unit,
  # The parent's `options`.
  outer,
}:
{
  config,
  lib,
  parent,
  ...
}:
let
  option = "deployment.units.${lib.strings.escapeNixIdentifier name}";
  # Over a module's `mkDefault`, and under any plain definition.
  inherited = lib.mkOverride 900;

  # A module that both levels import declares its units in both.
  deeper = builtins.attrNames (
    lib.filterAttrs (
      inner: each: each.modules != [ ] && parent.deployment.units.${inner}.modules or [ ] == [ ]
    ) config.deployment.units
  );
in
{
  ekn = {
    environment = lib.mkIf outer.ekn.environment.isDefined (lib.mkDefault parent.ekn.environment);
    clusterUid = lib.mkDefault parent.ekn.clusterUid;
    stateNamespace = lib.mkDefault parent.ekn.stateNamespace;
    resourcePriority = builtins.mapAttrs (_: inherited) parent.ekn.resourcePriority;
  };
  deployment.fieldManager = lib.mkDefault unit.fieldManager;

  internal.variablesOf = lib.mkForce (_: parent.internal.variablesOf name);

  assertions = [
    {
      assertion = config.ekn.clusterUid == parent.ekn.clusterUid;
      message = "`${option}.modules` set an `ekn.clusterUid` of their own, but a configuration is for one cluster. Set it at the top level only; another cluster needs another configuration.";
    }
    {
      assertion = config.ekn.stateNamespace == parent.ekn.stateNamespace;
      message = "`${option}.modules` set an `ekn.stateNamespace` of their own, but a configuration keeps all its locks in one namespace. Set it at the top level only.";
    }
    {
      assertion = deeper == [ ];
      message = "`${option}.modules` declare units with `modules` of their own, which nothing would render: ${lib.concatStringsSep ", " deeper}. Declare them at the top level.";
    }
  ];

  warnings =
    lib.optional (
      config.deployment.fieldManager != unit.fieldManager
    ) "`deployment.fieldManager` has no effect within a unit's `modules`. Set `${option}.fieldManager`."
    ++ lib.optional (
      config.ekn.resourcePriority != parent.ekn.resourcePriority
    ) "`ekn.resourcePriority` has no effect within `${option}.modules`. Set it at the top level.";
}

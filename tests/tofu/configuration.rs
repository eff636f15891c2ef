//! A user's configuration with one OpenTofu unit, `infra`, and a registry folder.

use crate::support::{Cmd, Project, checkout};

/// What `infra.nix` starts with.
const ARGUMENTS: &str = "{ config, ekn, lib, parent, pkgs, tofuRegistry, ... }:";

/// `module` is the body of the unit's module. The registry is the folder `opentofu-registry`.
pub(crate) fn configuration(module: &str) -> Project {
    let project = Project::new();
    let default = format!(
        "import {:?} {{ modules = [ ./cluster.nix ]; sources.opentofu-registry = ./opentofu-registry; }}",
        checkout()
    );
    project.write("default.nix", default);
    set_parent(&project, "");
    set_infra(&project, module);
    project
}

/// `more` is further definitions of the Kubernetes instance.
pub(crate) fn set_parent(project: &Project, more: &str) {
    let module = format!(
        r#"{{
          ekn.environment = "test";
          deployment.deployBranch = "deploy";
          deployment.units.infra = {{ class = "tf"; path = "infra"; modules = [ ./infra.nix ]; }};
          {more}
        }}"#
    );
    project.write("cluster.nix", module);
}

pub(crate) fn set_infra(project: &Project, module: &str) {
    project.write("infra.nix", format!("{ARGUMENTS}\n{module}"));
}

/// Evaluates `expression` with the unit's options in `tofu`, and its module arguments.
pub(crate) fn evaluate(project: &Project, expression: &str) -> Cmd {
    project.eval(&format!(
        "let unit = (import ./.).config.deployment.units.infra.instance;
             inherit (unit.config) tofu;
             inherit (unit._module.specialArgs) ekn lib tofuRegistry;
         in {expression}"
    ))
}
